/* The parts of the power model. Each follows its namesake in rotortwin.models.power. */
#ifndef POWER_H
#define POWER_H

#include "method_data.h"
#include "model.h"

typedef struct {
    phasor voltage, current;
} terminal;

typedef struct {
    float frequency, voltage;
    phasor admittance;
    terminal negative, harmonics[POWER_HARMONICS], mirrored[POWER_HARMONICS];
    terminal extras[POWER_EXTRAS];
    terminal above[POWER_RIPPLES], below[POWER_RIPPLES];
    float block_voltages[POWER_BLOCKS], least_voltage, most_voltage;
    phasor block_admittances[POWER_BLOCKS];
    float block_turns[POWER_BLOCKS - 1];
    float voltage_change, frequency_change, direct_current;
    int is_steady, backward;
} power_reading;

/* Returns 0 unless a supply of 45 to 65 Hz stands out in the voltages and the currents. */
int power_read(power_reading *found);
/* Likewise, from POWER_LEAST_FREQUENCY to POWER_MOST_FREQUENCY. */
int power_read_drive(power_reading *found);
int power_suits_mains(const power_reading *reading);

typedef struct {
    float resistance, reactance, resistance_variance, reactance_variance;
} power_impedance;

power_impedance impedance_usual(phasor admittance);
power_impedance impedance_on_another_day(power_impedance first);
float impedance_doubt(const power_impedance *of);
float impedance_fastest_line(const power_impedance *of, phasor admittance);
power_impedance impedance_faster(power_impedance slow, float ratio);
phasor impedance_negative(const power_impedance *of);

typedef struct {
    float windows, scatter;
    phasor mean;
} power_meter;

void impedance_restart(power_meter *meter);
void impedance_add(power_meter *meter, const power_reading *reading, float weight, float ratio);
power_impedance impedance_refine(const power_meter *meter, power_impedance prior);

/* Only one may be added to at a time, for they share the buffers of the history. */
typedef struct {
    int count, calm_blocks, clear_windows, held_line, is_settled;
    float level, held;
} power_cage;

void cage_restart(power_cage *cage);
void cage_add(power_cage *cage, const power_reading *reading, const power_impedance *impedance);
void drive_cage_add(power_cage *cage, const power_reading *reading,
                    const power_impedance *impedance);

float gap_ripple(const power_reading *reading, const power_impedance *impedance, int on_drive);

/* What the stator's asymmetry is described from. */
typedef struct {
    phasor left, before, mirrored[POWER_HARMONICS];
    float allowed;
    int is_known;
} power_asymmetry;

phasor winding_mirrored(const power_reading *reading, const power_impedance *impedance, int k);
/* Fills POWER_FEATURES `features`, and returns the sector. */
int winding_describe(const power_reading *reading, const power_impedance *now,
                     const power_asymmetry *found, float *features);

void winding_forget(void);
void winding_learn(const power_reading *reading, const power_impedance *impedance);
/* Fills model_inputs and `sector`, and returns the excess. `then` is 0 while nothing is known. */
float winding_compare(const power_reading *reading, const power_impedance *now,
                      const power_impedance *then, phasor before, int *sector);

void drive_winding_forget(void);
void drive_winding_learn(const power_reading *reading, const power_impedance *impedance);
void drive_winding_was_healthy(const power_reading *reading);
void drive_winding_speed_changed(void);
/* Fills power_drive_units[0] and `sector`, and returns the excess. */
float drive_winding_compare(const power_reading *reading, const power_impedance *now, int is_known,
                            int *sector);
/* Runs the network for drives on power_drive_units[0]. Returns each label's probability. */
const float *drive_classify(void);

/* In place of a part of the motor: the window cannot be judged. */
#define POWER_DISTURBED (-1)

typedef struct {
    int part, sector, line;
} power_finding;

void mains_reset(void);
int mains_is_stopped(const power_reading *reading);
int mains_commission(const power_reading *reading);
power_finding mains_assess(const power_reading *reading);

void drive_reset(void);
void drive_interrupt(void);
int drive_commission(const power_reading *reading, int with_cage);
power_finding drive_assess(const power_reading *reading);

void supply_reset(void);
int supply_proves_a_drive(const power_reading *reading);
void lines_follow(const power_reading *reading);
/* Returns the channel that has a voltage and no current, or -1. */
int lines_open(void);

#endif
