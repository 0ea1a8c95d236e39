/* The power model. It follows rotortwin.models.power.monitor and .detector. */
#include "power.h"

#define DISTURBED (-1)

static power_reading reading;

static int commissioned, since_commissioning, is_suspect, faulty_windows, knows_cage;
static float windows, first_voltage, first_admittance, first_gap, sound_cage;
static power_impedance first_impedance;
static phasor before;

static int last_part, streak, sector;
static float shares[POWER_STATOR_LABELS];
static model_judgement verdict;

static void say_healthy(void)
{
    last_part = POWER_SOUND;
    streak = 0;
    verdict.label = 0;
    verdict.confidence = 1.0f;
}

static void forget(void)
{
    windows = first_voltage = first_admittance = first_gap = 0.0f;
    knows_cage = 0;
    winding_forget();
}

void model_reset(void)
{
    commissioned = is_suspect = faulty_windows = 0;
    since_commissioning = POWER_STRADDLING_WINDOWS;
    before = rectangular(0.0f, 0.0f);
    cage_restart();
    impedance_restart();
    forget();
    say_healthy();
}

/* Returns the greatest of the blocks' voltages or, with a `sign` of -1, the least. */
static float extreme_voltage(float sign)
{
    float most = sign * reading.block_voltages[0];
    int k;
    for (k = 1; k < POWER_BLOCKS; k++) most = fmaxf(most, sign * reading.block_voltages[k]);
    return sign * most;
}

static int is_steady(void)
{
    return extreme_voltage(1.0f) < POWER_STEADY_VOLTAGE * extreme_voltage(-1.0f);
}

static float line_current(int line)
{
    phasor negative =
        times(conjugate(reading.negative.current), turn_of(2.0f * TAU / 3.0f * (float)line));
    return size_of(plus(reading.admittance, negative)) / size_of(reading.admittance);
}

static int weakest_line(void)
{
    int line = line_current(1) < line_current(0);
    return line_current(2) < line_current(line) ? 2 : line;
}

static void learn(const power_impedance *impedance)
{
    windows += 1.0f;
    first_voltage += (reading.voltage - first_voltage) / windows;
    first_admittance += (size_of(reading.admittance) - first_admittance) / windows;
    first_gap += (gap_ripple(&reading, impedance) - first_gap) / windows;
    first_impedance = *impedance;
    winding_learn(&reading, impedance);
}

int model_commission(void)
{
    power_impedance impedance;
    say_healthy();
    if (!power_read(&reading)) return 0;
    if (!commissioned) forget();
    commissioned = 1;
    since_commissioning = 0;
    impedance_add(&reading, 1.0f);
    impedance = impedance_refine(impedance_usual(reading.admittance));
    cage_add(&reading, &impedance);
    if (cage_is_clear()) {
        sound_cage = fmaxf(knows_cage ? sound_cage : 0.0f, cage_level());
        knows_cage = 1;
    }
    if (!is_steady() || !(line_current(weakest_line()) > 3.0f * POWER_OPEN)) return 0;
    learn(&impedance);
    return 1;
}

static int part_at_fault(const power_impedance *now, int known, float excess)
{
    float low = POWER_LOWEST * first_voltage,
          high = known ? POWER_HIGHEST * first_voltage : INFINITY;
    float cage =
        knows_cage ? POWER_CAGE_GROWTH * sound_cage + POWER_CAGE_MARGIN : POWER_UNKNOWN_CAGE;
    float gap = POWER_GAP_GROWTH * fminf(first_gap, POWER_UNKNOWN_GAP) + POWER_GAP_MARGIN;
    if (POWER_RATED_PEAK > 0.0f) {
        low = POWER_LOWEST_OF_RATED * POWER_RATED_PEAK;
        high = POWER_HIGHEST_OF_RATED * POWER_RATED_PEAK;
    }
    if (line_current(weakest_line()) < POWER_OPEN) return POWER_OPEN_LINE;
    if (cage_level() > cage) return POWER_CAGE;
    if (excess < POWER_PLAIN_EXCESS &&
        gap_ripple(&reading, now) > (known ? gap : POWER_UNKNOWN_GAP))
        return POWER_GAP;
    if (excess > 1.0f) return POWER_STATOR;
    if (size_of(reading.negative.voltage) > POWER_MOST_UNBALANCE) return POWER_UNBALANCE;
    if (extreme_voltage(1.0f) < low) return POWER_UNDERVOLTAGE;
    return extreme_voltage(-1.0f) > high ? POWER_OVERVOLTAGE : POWER_SOUND;
}

/* Returns the part that has changed, or DISTURBED. */
static int examine(void)
{
    int known = windows >= (commissioned ? 1 : POWER_ADOPTED_WINDOWS), part;
    power_impedance now;
    float excess;
    if (since_commissioning < POWER_STRADDLING_WINDOWS) {
        since_commissioning++;
        cage_restart();
        impedance_restart();
    }
    if (is_steady()) impedance_add(&reading, is_suspect ? POWER_PACE_IN_A_FAULT : 1.0f);
    now = impedance_refine(known ? impedance_on_another_day(first_impedance)
                                 : impedance_usual(reading.admittance));
    cage_add(&reading, &now);
    excess = winding_compare(&reading, &now, known ? &first_impedance : 0,
                             power_of(before) > 0.0f ? before : reading.admittance, &sector);
    part = part_at_fault(&now, known, excess);
    if (!is_steady() && part != POWER_OPEN_LINE && part != POWER_UNDERVOLTAGE &&
        part != POWER_OVERVOLTAGE)
        return DISTURBED;
    is_suspect =
        part == POWER_STATOR || part == POWER_CAGE || part == POWER_GAP || part == POWER_OPEN_LINE;
    if (part == POWER_SOUND && faulty_windows >= POWER_STRADDLING_WINDOWS) cage_restart();
    if (part == POWER_SOUND || part == POWER_CAGE) faulty_windows = 0;
    else if (faulty_windows < POWER_STRADDLING_WINDOWS) faulty_windows++;
    if (part != POWER_SOUND) return part;
    before = reading.block_admittances[0];
    if (!knows_cage && cage_is_clear()) {
        sound_cage = cage_level();
        knows_cage = 1;
    }
    if (!known) learn(&now);
    return part;
}

/* Returns the likeliest place of the likeliest kind, among the stator's labels. */
static int name_stator_fault(void)
{
    const float *latest = dense_classify();
    float kinds[POWER_STATOR_LABELS / 3] = {0.0f};
    int label, first;
    for (label = 0; label < POWER_STATOR_LABELS; label++) {
        float turned = latest[label - label % 3 + (label + 3 - sector) % 3];
        shares[label] += (turned - shares[label]) / (float)(streak > 1 ? streak - 1 : 1);
        kinds[label / 3] += shares[label];
    }
    first = 3 * dense_best(kinds, POWER_STATOR_LABELS / 3);
    return first + dense_best(shares + first, 3);
}

static void count(int part)
{
    int place = part == POWER_OPEN_LINE ? weakest_line() : 0;
    streak = part != last_part ? 1 : streak + (streak < POWER_NAMING_MEMORY);
    last_part = part;
    if (part == POWER_STATOR) place = name_stator_fault();
    if (streak < (part == POWER_SOUND ? POWER_WINDOWS_TO_CLEAR : POWER_WINDOWS_TO_ALARM)) return;
    verdict.label = (uint16_t)(power_first_labels[part] + place);
    verdict.confidence = part == POWER_STATOR ? fminf(shares[place], 1.0f) : 1.0f;
}

model_judgement model_judge(void)
{
    model_judgement judgement = {MODEL_UNKNOWN, 0.0f, 0, 0.0f};
    int part;
    if (!power_read(&reading) || size_of(reading.admittance) < POWER_STOPPED * first_admittance) {
        say_healthy();
        return judgement;
    }
    if ((part = examine()) != DISTURBED) count(part);
    judgement = verdict;
    if (reading.backward) judgement.label = (uint16_t)power_mirror[verdict.label];
    return judgement;
}
