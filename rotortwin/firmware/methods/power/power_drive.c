/* A motor on a drive. It follows rotortwin.models.power.drive_monitor. */
#include "power.h"

static power_meter meter;
static power_cage cage;

static int windows, commissioned, since_commissioning, faulty_windows, knows_cage;
static float frequency, travel, healthy_cage;
static power_impedance first_impedance;

static void forget(void)
{
    windows = commissioned = knows_cage = 0;
    healthy_cage = 0.0f;
    drive_winding_forget();
}

static void lose_track(void)
{
    cage_restart(&cage);
    drive_winding_speed_changed();
}

void drive_interrupt(void)
{
    frequency = travel = 0.0f;
    lose_track();
}

void drive_reset(void)
{
    since_commissioning = POWER_STRADDLING_WINDOWS;
    faulty_windows = 0;
    impedance_restart(&meter);
    forget();
    drive_interrupt();
}

/* Returns the hertz by which the frequency has gone one way, or zero if it is steady. */
static float follow_speed(const power_reading *reading)
{
    float move = reading->frequency - frequency;
    if (!(frequency > 0.0f) && reading->frequency_change * reading->frequency < POWER_LEAST_MOVE)
        move = 0.0f;
    frequency = reading->frequency;
    if (fabsf(move) < POWER_LEAST_MOVE) travel = 0.0f;
    else travel = move + (move * travel > 0.0f ? travel : 0.0f);
    return fabsf(travel);
}

static void learn(const power_reading *reading, power_impedance base, const power_impedance *now)
{
    windows += windows < POWER_ADOPTED_WINDOWS;
    first_impedance = base;
    drive_winding_learn(reading, now);
}

int drive_commission(const power_reading *reading, int with_cage)
{
    float ratio = reading->frequency / POWER_BASE_FREQUENCY;
    power_impedance base, now;
    since_commissioning = 0;
    if (follow_speed(reading) > 0.0f) {
        lose_track();
        return 0;
    }
    if (!commissioned) forget();
    commissioned = 1;
    impedance_add(&meter, reading, 1.0f, ratio);
    base = impedance_refine(&meter, impedance_usual(scaled(reading->admittance, ratio)));
    now = impedance_faster(base, ratio);
    if (with_cage) drive_cage_add(&cage, reading, &now);
    healthy_cage = fmaxf(healthy_cage, cage.level);
    knows_cage |= cage.is_settled;
    learn(reading, base, &now);
    return 1;
}

static int has_a_cage(const power_reading *reading, const power_impedance *now)
{
    phasor ohms = rectangular(POWER_STATOR_SHARE * now->resistance, now->reactance);
    phasor induced = minus(rectangular(1.0f, 0.0f), times(ohms, reading->admittance));
    float least = fmaxf(POWER_CAGE_MAGNETIZING * size_of(reading->admittance),
                        POWER_CAGE_LEAKAGE / now->reactance);
    return -times(reading->admittance, conjugate(induced)).im > least * size_of(induced);
}

static int part_at_fault(const power_reading *reading, const power_impedance *now, float excess)
{
    float gap = POWER_DRIVE_GAP + POWER_GAP_PER_FREQUENCY * reading->frequency_change +
                POWER_GAP_PER_UNBALANCE * size_of(reading->negative.voltage);
    float most =
        fmaxf(POWER_DRIVE_CAGE_GROWTH * healthy_cage + POWER_CAGE_MARGIN, POWER_LEAST_CAGE);
    if (reading->direct_current < POWER_MOST_DIRECT && has_a_cage(reading, now)) {
        if (cage.level > most) return POWER_CAGE;
        if (excess < POWER_PLAIN_EXCESS && gap_ripple(reading, now, 1) > gap) return POWER_GAP;
    }
    return excess > 1.0f ? POWER_STATOR : POWER_INTACT;
}

power_finding drive_assess(const power_reading *reading)
{
    power_finding found = {POWER_DISTURBED, 0, 0};
    float ratio = reading->frequency / POWER_BASE_FREQUENCY, gone;
    int known = commissioned || windows >= POWER_ADOPTED_WINDOWS;
    power_impedance base, now;
    if (since_commissioning < POWER_STRADDLING_WINDOWS) {
        since_commissioning++;
        cage_restart(&cage);
        impedance_restart(&meter);
    }
    if ((gone = follow_speed(reading)) > POWER_LEAST_RAMP) {
        lose_track();
        return found;
    }
    impedance_add(&meter, reading, faulty_windows ? POWER_PACE_IN_A_FAULT : 1.0f, ratio);
    base = impedance_refine(&meter, known ? impedance_on_another_day(first_impedance)
                                          : impedance_usual(scaled(reading->admittance, ratio)));
    now = impedance_faster(base, ratio);
    drive_cage_add(&cage, reading, &now);
    found.part =
        part_at_fault(reading, &now, drive_winding_compare(reading, &now, known, &found.sector));
    if (found.part == POWER_INTACT && faulty_windows >= POWER_STRADDLING_WINDOWS)
        cage_restart(&cage);
    if (found.part == POWER_INTACT || found.part == POWER_CAGE) faulty_windows = 0;
    else if (faulty_windows < POWER_STRADDLING_WINDOWS) faulty_windows++;
    if (found.part != POWER_INTACT) return found;
    drive_winding_was_healthy(reading);
    if (!knows_cage && cage.is_settled) {
        healthy_cage = fmaxf(healthy_cage, cage.level);
        knows_cage = 1;
    }
    if (!known && !(gone > 0.0f)) learn(reading, base, &now);
    return found;
}
