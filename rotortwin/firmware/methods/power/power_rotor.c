/* The cage and the air gap. It follows rotortwin.models.power.cage, .drive_cage and .gap. */
#include "power.h"

typedef struct {
    float excess, beside, variance;
} trial;

/* The blocks in the history, which is kept newest first. */
static int count;

void cage_restart(power_cage *cage)
{
    cage->count = cage->calm_blocks = cage->clear_windows = cage->held_line = cage->is_settled = 0;
    cage->level = cage->held = 0.0f;
}

static void make_room(power_cage *cage)
{
    int age;
    count = cage->count + POWER_NEW_BLOCKS;
    cage->count = count = count < POWER_HISTORY ? count : POWER_HISTORY;
    for (age = count - 1; age >= POWER_NEW_BLOCKS; age--) {
        power_admittances[age] = power_admittances[age - POWER_NEW_BLOCKS];
        power_voltages[age] = power_voltages[age - POWER_NEW_BLOCKS];
    }
}

/* Fills power_swings: the susceptance that nothing explains, and the conductance. */
static void find_swings(const power_reading *reading, const power_impedance *impedance)
{
    float r = impedance->resistance, x = impedance->reactance, passing = 0.0f, last_drop = 0.0f;
    float pace =
        (1.0f - POWER_STATOR_SHARE) * r / x * TAU / 2.0f * reading->frequency / POWER_BLOCK_RATE;
    int age;
    for (age = count - 1; age >= 0; age--) {
        float active = power_admittances[age].re, stator = POWER_STATOR_SHARE * r * active;
        float steady =
            x * active * active + POWER_SATURATED_SLOPE * stator * reading->admittance.im;
        float drop =
            stator + x * active * x * active / 2.0f - logf(power_voltages[age] / reading->voltage);
        if (age < count - 1) passing = (drop - last_drop + (1.0f - pace) * passing) / (1.0f + pace);
        last_drop = drop;
        power_swings[age][0] = -power_admittances[age].im - steady + passing / x;
        power_swings[age][1] = active;
    }
}

/* The two columns of power_swings over one half of a trial. */
typedef struct {
    float mean[2], square[2];
    phasor line[2];
} half;

/* Blocks from before the history count as the newest does. */
static half measure(int line, int first)
{
    float step = -TAU / POWER_BLOCK_RATE * power_lines[line];
    float share = 1.0f / (float)power_halves[line];
    phasor turn = turn_of(step), carrier = turn_of(step * (float)first), waves = {0.0f, 0.0f};
    half found = {{0.0f, 0.0f}, {0.0f, 0.0f}, {{0.0f, 0.0f}, {0.0f, 0.0f}}};
    int age, k;
    for (age = first; age < first + power_halves[line] && age < count; age++) {
        for (k = 0; k < 2; k++) {
            float value = power_swings[age][k];
            found.mean[k] += value;
            found.square[k] += value * value;
            found.line[k] = plus(found.line[k], scaled(carrier, value));
        }
        waves = plus(waves, carrier);
        carrier = times(carrier, turn);
    }
    for (k = 0; k < 2; k++) {
        found.mean[k] *= share;
        found.square[k] *= share;
        found.line[k] = scaled(minus(found.line[k], scaled(waves, found.mean[k])), 2.0f * share);
    }
    return found;
}

static float variance_of(const half *one, const half *other, int k)
{
    float mean = (one->mean[k] + other->mean[k]) / 2.0f;
    return fmaxf((one->square[k] + other->square[k]) / 2.0f - mean * mean, 0.0f);
}

static trial try_line(int index, float leak)
{
    half newer = measure(index, 0), older = measure(index, power_halves[index]);
    float line = size_of(plus(newer.line[0], older.line[0])) / 2.0f;
    float load_line = size_of(plus(newer.line[1], older.line[1])) / 2.0f;
    float load_variance = variance_of(&newer, &older, 1);
    float swing = sqrtf(fminf(variance_of(&newer, &newer, 1), variance_of(&older, &older, 1)));
    float weaker = fminf(size_of(newer.line[0]), size_of(older.line[0]));
    trial found;
    found.variance = variance_of(&newer, &older, 0);
    found.excess = fminf(line, weaker) - leak * load_line - POWER_OVERTONE * sqrtf(load_variance) -
                   POWER_WIDE_OVERTONE * load_variance;
    found.beside = sqrtf(fmaxf(found.variance - line * line / 2.0f, 0.0f)) - leak * swing;
    return found;
}

/* Searches power_swings for the line. */
static void search(power_cage *cage, const power_reading *reading, const power_impedance *impedance,
                   int is_calm)
{
    phasor admittance = reading->admittance;
    float r = impedance->resistance, least = POWER_LEAST_POWER_FACTOR * size_of(admittance);
    float leak = POWER_LOAD_LEAK + POWER_LOAD_LEAK_PER_DROP * r * fabsf(admittance.im) +
                 (POWER_LOAD_LEAK_PER_LOSS * r + impedance_doubt(impedance)) / impedance->reactance;
    float crossing = admittance.re - POWER_STATOR_SHARE * r * power_of(admittance), most = 0.0f;
    float fastest = impedance_fastest_line(impedance, admittance) * reading->frequency;
    float base = fmaxf(crossing, least);
    int line, best = 0, age, k;
    if (!is_calm) cage->calm_blocks = 0;
    else if (cage->calm_blocks < POWER_HISTORY) cage->calm_blocks += POWER_NEW_BLOCKS;
    for (age = count - 1; age >= 0; age--)
        for (k = 0; k < 2; k++)
            power_swings[age][k] = (power_swings[age][k] - power_swings[0][k]) / base;
    for (line = 0; crossing > least && line < POWER_LINES && power_lines[line] <= fastest; line++) {
        trial found;
        if (2 * power_halves[line] > cage->calm_blocks) continue;
        found = try_line(line, leak);
        if (found.excess > most && found.beside < POWER_CLEAR * found.excess) {
            most = found.excess;
            best = line;
        }
    }
    if (most > 0.0f && power_lines[best] < POWER_SLOWEST_TURN * reading->frequency) {
        if (cage->clear_windows < POWER_WINDOWS_TO_HOLD) cage->clear_windows++;
        cage->level = most;
        if (cage->clear_windows == POWER_WINDOWS_TO_HOLD) {
            cage->held_line = best;
            cage->held = cage->level;
        }
    } else {
        cage->clear_windows = 0;
        cage->held = fminf(cage->held, sqrtf(2.0f * try_line(cage->held_line, leak).variance));
        cage->level = cage->held;
    }
    cage->is_settled =
        cage->clear_windows == POWER_WINDOWS_TO_HOLD &&
        (float)cage->calm_blocks * fastest >= POWER_SETTLED_CYCLES * POWER_BLOCK_RATE;
}

void cage_add(power_cage *cage, const power_reading *reading, const power_impedance *impedance)
{
    int age;
    make_room(cage);
    for (age = 0; age < POWER_NEW_BLOCKS; age++) {
        power_admittances[age] = reading->block_admittances[POWER_BLOCKS - 1 - age];
        power_voltages[age] = reading->block_voltages[POWER_BLOCKS - 1 - age];
    }
    find_swings(reading, impedance);
    search(cage, reading, impedance, reading->is_steady);
}

/* Fills all but the outer two blocks at each end: the unexplained current, and the torque's. */
static void drive_currents(const power_reading *reading, const power_impedance *impedance,
                           phasor *currents)
{
    float r = impedance->resistance, x = impedance->reactance, sizes[POWER_BLOCKS], holding = 0.0f;
    float rotor = fmaxf(POWER_ROTOR_SHARE * r, POWER_LEAST_ROTOR_RESISTANCE * x);
    float turn = TAU * reading->frequency * POWER_HOP / POWER_RATE;
    phasor induced[POWER_BLOCKS];
    int k;
    for (k = 0; k < POWER_BLOCKS; k++) {
        currents[k] = scaled(reading->block_admittances[k], reading->block_voltages[k]);
        induced[k] = scaled(currents[k], -POWER_STATOR_SHARE * r);
        induced[k].re += reading->block_voltages[k];
    }
    for (k = 1; k < POWER_BLOCKS - 1; k++) {
        phasor growth = over(induced[k + 1], induced[k - 1]);
        float turning = reading->block_turns[k - 1] + reading->block_turns[k] + angle_of(growth);
        phasor rate = rectangular(logf(size_of(growth)) / 2.0f, turning / 2.0f);
        phasor flux = minus(over(scaled(induced[k], turn), rate), scaled(currents[k], x));
        sizes[k] = size_of(flux);
        currents[k] = scaled(times(currents[k], conjugate(flux)), 1.0f / sizes[k]);
    }
    for (k = 2; k < POWER_BLOCKS - 2; k++)
        holding += POWER_FLUX_SLOPE * currents[k].re / (POWER_BLOCKS - 4);
    for (k = 2; k < POWER_BLOCKS - 2; k++)
        currents[k].re -= holding * logf(sizes[k] / sizes[1]) +
                          (sizes[k + 1] - sizes[k - 1]) / (2.0f * turn * rotor);
}

/* Here power_admittances holds currents. */
void drive_cage_add(power_cage *cage, const power_reading *reading,
                    const power_impedance *impedance)
{
    const int newest = POWER_BLOCKS - 3;
    phasor currents[POWER_BLOCKS], joint;
    int age;
    if (!cage->count) {
        cage->count = 1;
        power_admittances[0] = rectangular(0.0f, 0.0f);
    }
    drive_currents(reading, impedance, currents);
    joint = minus(power_admittances[0], currents[newest - POWER_NEW_BLOCKS]);
    make_room(cage);
    for (age = 0; age < POWER_NEW_BLOCKS; age++)
        power_admittances[age] = plus(joint, currents[newest - age]);
    for (age = 0; age < count; age++) {
        power_swings[age][0] = power_admittances[age].re / reading->voltage;
        power_swings[age][1] = power_admittances[age].im / reading->voltage;
    }
    search(cage, reading, impedance, 1);
}

/* One sideband of the rotor's flux, over the leakage reactance. */
static phasor flux_of(const terminal *side, float speed, const power_impedance *impedance)
{
    phasor drop = scaled(side->current, POWER_STATOR_SHARE * impedance->resistance);
    phasor turned = rectangular(0.0f, speed * impedance->reactance);
    return minus(over(minus(side->voltage, drop), turned), side->current);
}

float gap_ripple(const power_reading *reading, const power_impedance *impedance, int on_drive)
{
    const terminal fundamental = {{1.0f, 0.0f}, {reading->admittance.re, reading->admittance.im}};
    float r = impedance->resistance, x = impedance->reactance, most = -INFINITY, widest = 0.0f;
    float leak =
        POWER_RIPPLE_LEAK + (POWER_RIPPLE_LEAK_PER_LOSS * r + impedance_doubt(impedance)) / x;
    float near_cage = impedance_fastest_line(impedance, reading->admittance) * POWER_LIKELY_LINE +
                      POWER_LINE_WIDTH;
    phasor flux = flux_of(&fundamental, 1.0f, impedance);
    phasor back = scaled(conjugate(flux), 1.0f / size_of(flux));
    int k;
    for (k = 0; k < POWER_RIPPLES; k++) {
        float turn =
            (float)(POWER_FIRST_RIPPLE + k) * POWER_RATE / POWER_WINDOW / reading->frequency;
        phasor moved = times(flux_of(&reading->above[k], 1.0f + turn, impedance), back);
        float driven = size_of(reading->above[k].voltage) / ((1.0f + turn) * x);
        float ripple = size_of(moved), beat = fminf(size_of(reading->above[k].current), driven);
        float errors =
            POWER_BEAT_LEAK_PER_LOSS * r / turn + POWER_BEAT_DOUBTS * impedance_doubt(impedance);
        if (turn <= POWER_ONE_SIDED) {
            phasor above = times(reading->above[k].current, back);
            phasor below = conjugate(times(reading->below[k].current, back));
            phasor held_back = rectangular(0.0f, (1.0f - POWER_STATOR_SHARE) * r / x / turn);
            float across = size_of(minus(above, below));
            moved = plus(
                moved, conjugate(times(flux_of(&reading->below[k], 1.0f - turn, impedance), back)));
            ripple =
                (size_of(plus(moved, times(held_back, plus(above, below)))) - leak * across) / 2.0f;
            widest = fmaxf(widest, across);
            driven += size_of(reading->below[k].voltage) / ((1.0f - turn) * x);
            beat = fminf(size_of(plus(above, below)), driven) / 2.0f;
        }
        if (on_drive) ripple -= (POWER_BEAT_LEAK + errors / x) * beat;
        if (turn < near_cage) ripple -= POWER_HEALTHY_CAGE * reading->admittance.re;
        if (turn >= POWER_SLOWEST_TURN && turn <= POWER_FASTEST_TURN) most = fmaxf(most, ripple);
    }
    return fmaxf(most - POWER_RIPPLE_OVERTONE * widest, 0.0f) /
           fmaxf(times(reading->admittance, back).re,
                 POWER_LEAST_MAGNETIZING * size_of(reading->admittance));
}
