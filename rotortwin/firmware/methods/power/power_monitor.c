/* A motor on the mains. It follows rotortwin.models.power.monitor. */
#include "power.h"

static const power_reading *reading;
static power_meter meter;
static power_cage cage;

static int commissioned, since_commissioning, since_surge, is_suspect, faulty_windows, knows_cage;
static float windows, first_voltage, first_admittance, first_gap, healthy_cage;
static power_impedance first_impedance;
static phasor before;

static void forget(void)
{
    windows = first_voltage = first_admittance = first_gap = 0.0f;
    commissioned = knows_cage = 0;
    winding_forget();
}

void mains_reset(void)
{
    is_suspect = faulty_windows = 0;
    since_commissioning = since_surge = POWER_STRADDLING_WINDOWS;
    before = rectangular(0.0f, 0.0f);
    cage_restart(&cage);
    impedance_restart(&meter);
    forget();
}

static float line_current(int line)
{
    phasor negative =
        times(conjugate(reading->negative.current), turn_of(2.0f * TAU / 3.0f * (float)line));
    return size_of(plus(reading->admittance, negative)) / size_of(reading->admittance);
}

static int weakest_line(void)
{
    int line = line_current(1) < line_current(0);
    return line_current(2) < line_current(line) ? 2 : line;
}

static void learn(const power_impedance *impedance)
{
    windows += 1.0f;
    first_voltage += (reading->voltage - first_voltage) / windows;
    first_admittance += (size_of(reading->admittance) - first_admittance) / windows;
    first_gap += (gap_ripple(reading, impedance, 0) - first_gap) / windows;
    first_impedance = *impedance;
    winding_learn(reading, impedance);
}

static int is_known(void) { return commissioned || windows >= POWER_ADOPTED_WINDOWS; }

/* Returns whether the last run-up or great step is over. */
static int follow_surges(const power_impedance *impedance)
{
    float most = 0.0f, least = INFINITY;
    int k;
    if (first_admittance * impedance->reactance > POWER_RUNNING_UP) forget();
    for (k = 0; k < POWER_BLOCKS; k++) {
        most = fmaxf(most, size_of(reading->block_admittances[k]));
        least = fminf(least, size_of(reading->block_admittances[k]));
    }
    if (most > POWER_SURGE * least || most * impedance->reactance > POWER_RUNNING_UP)
        since_surge = 0;
    if (since_surge >= POWER_STRADDLING_WINDOWS) return 1;
    since_surge++;
    cage_restart(&cage);
    return 0;
}

int mains_is_stopped(const power_reading *latest)
{
    return size_of(latest->admittance) < POWER_STOPPED * first_admittance;
}

int mains_commission(const power_reading *latest)
{
    power_impedance impedance;
    int is_calm;
    reading = latest;
    since_commissioning = 0;
    impedance_add(&meter, reading, 1.0f, 1.0f);
    impedance = impedance_refine(&meter, impedance_usual(reading->admittance));
    is_calm = follow_surges(&impedance);
    cage_add(&cage, reading, &impedance);
    if (!(is_calm && reading->is_steady && line_current(weakest_line()) > 3.0f * POWER_OPEN))
        return 0;
    if (!commissioned) forget();
    commissioned = 1;
    if (cage.is_settled) {
        healthy_cage = fmaxf(knows_cage ? healthy_cage : 0.0f, cage.level);
        knows_cage = 1;
    }
    learn(&impedance);
    return 1;
}

static int part_at_fault(const power_impedance *now, int known, float excess)
{
    float low = POWER_LOWEST * first_voltage,
          high = known ? POWER_HIGHEST * first_voltage : INFINITY;
    float most_cage =
        knows_cage ? POWER_CAGE_GROWTH * healthy_cage + POWER_CAGE_MARGIN : POWER_UNKNOWN_CAGE;
    float gap = POWER_GAP_GROWTH * fminf(first_gap, POWER_UNKNOWN_GAP) + POWER_GAP_MARGIN;
    gap = (known ? gap : POWER_UNKNOWN_GAP) + POWER_GAP_PER_VOLTAGE * reading->voltage_change;
    if (POWER_RATED_PEAK > 0.0f) {
        low = POWER_LOWEST_OF_RATED * POWER_RATED_PEAK;
        high = POWER_HIGHEST_OF_RATED * POWER_RATED_PEAK;
    }
    if (line_current(weakest_line()) < POWER_OPEN) return POWER_OPEN_LINE;
    if (cage.level > most_cage) return POWER_CAGE;
    if (excess < POWER_PLAIN_EXCESS && gap_ripple(reading, now, 0) > gap) return POWER_GAP;
    if (excess > 1.0f) return POWER_STATOR;
    if (size_of(reading->negative.voltage) > POWER_MOST_UNBALANCE) return POWER_UNBALANCE;
    if (reading->most_voltage < low) return POWER_UNDERVOLTAGE;
    return reading->least_voltage > high ? POWER_OVERVOLTAGE : POWER_INTACT;
}

/* Returns the part that has changed, or POWER_DISTURBED. */
static int assess(int *sector)
{
    int known, is_calm, is_plain, part;
    power_impedance now;
    float excess;
    if (since_commissioning < POWER_STRADDLING_WINDOWS) {
        since_commissioning++;
        cage_restart(&cage);
        impedance_restart(&meter);
    }
    if (reading->is_steady)
        impedance_add(&meter, reading, is_suspect ? POWER_PACE_IN_A_FAULT : 1.0f, 1.0f);
    now = impedance_refine(&meter, is_known() ? impedance_on_another_day(first_impedance)
                                              : impedance_usual(reading->admittance));
    is_calm = follow_surges(&now);
    known = is_known();
    cage_add(&cage, reading, &now);
    excess = winding_compare(reading, &now, known ? &first_impedance : 0,
                             power_of(before) > 0.0f ? before : reading->admittance, sector);
    part = part_at_fault(&now, known, excess);
    is_plain = part == POWER_OPEN_LINE || part == POWER_UNDERVOLTAGE || part == POWER_OVERVOLTAGE;
    if (!(is_plain || reading->is_steady)) return POWER_DISTURBED;
    if (size_of(reading->admittance) * now.reactance > POWER_RUNNING_UP && !is_plain &&
        excess < POWER_RUN_UP_EXCESS)
        return POWER_DISTURBED;
    is_suspect =
        part == POWER_STATOR || part == POWER_CAGE || part == POWER_GAP || part == POWER_OPEN_LINE;
    if (part == POWER_INTACT && faulty_windows >= POWER_STRADDLING_WINDOWS) cage_restart(&cage);
    if (part == POWER_INTACT || part == POWER_CAGE) faulty_windows = 0;
    else if (faulty_windows < POWER_STRADDLING_WINDOWS) faulty_windows++;
    if (part != POWER_INTACT) return part;
    before = reading->block_admittances[0];
    if (!knows_cage && cage.is_settled) {
        healthy_cage = cage.level;
        knows_cage = 1;
    }
    if (is_calm && !known) learn(&now);
    return part;
}

power_finding mains_assess(const power_reading *latest)
{
    power_finding found;
    reading = latest;
    found.part = assess(&found.sector);
    found.line = weakest_line();
    return found;
}
