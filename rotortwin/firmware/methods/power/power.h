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
    terminal above[POWER_RIPPLES], below[POWER_RIPPLES];
    float block_voltages[POWER_BLOCKS], least_voltage, most_voltage;
    phasor block_admittances[POWER_BLOCKS];
    float voltage_change;
    int is_steady, backward;
} power_reading;

/* Returns 0 unless a supply of 45 to 65 Hz stands out in the voltages and the currents. */
int power_read(power_reading *found);

typedef struct {
    float resistance, reactance, resistance_variance, reactance_variance;
} power_impedance;

power_impedance impedance_usual(phasor admittance);
power_impedance impedance_on_another_day(power_impedance first);
float impedance_doubt(const power_impedance *of);
float impedance_fastest_line(const power_impedance *of, phasor admittance);
void impedance_restart(void);
void impedance_add(const power_reading *reading, float weight);
power_impedance impedance_refine(power_impedance prior);

void cage_restart(void);
void cage_add(const power_reading *reading, const power_impedance *impedance);
float cage_level(void);
int cage_is_settled(void);

float gap_ripple(const power_reading *reading, const power_impedance *impedance);

void winding_forget(void);
void winding_learn(const power_reading *reading, const power_impedance *impedance);
/* Fills model_inputs and `sector`, and returns the excess. `then` is 0 while nothing is known. */
float winding_compare(const power_reading *reading, const power_impedance *now,
                      const power_impedance *then, phasor before, int *sector);

#endif
