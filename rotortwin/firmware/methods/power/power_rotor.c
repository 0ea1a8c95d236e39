/* The cage and the air gap. It follows rotortwin.models.power.cage and .gap. */
#include "power.h"

/* The amplitude of one line, and the variance over its length. */
typedef struct {
    float line, variance;
} swing;

static int count, clear_windows, held_line, is_loaded;
static float level, held;

void cage_restart(void)
{
    count = clear_windows = held_line = is_loaded = 0;
    level = held = 0.0f;
}

float cage_level(void) { return level; }
int cage_is_clear(void) { return is_loaded && clear_windows >= POWER_WINDOWS_TO_HOLD; }

/* The history is kept newest first. */
static void remember(const power_reading *reading)
{
    int age;
    count = count + POWER_NEW_BLOCKS < POWER_HISTORY ? count + POWER_NEW_BLOCKS : POWER_HISTORY;
    for (age = count - 1; age >= POWER_NEW_BLOCKS; age--) {
        power_admittances[age] = power_admittances[age - POWER_NEW_BLOCKS];
        power_voltages[age] = power_voltages[age - POWER_NEW_BLOCKS];
    }
    for (; age >= 0; age--) {
        power_admittances[age] = reading->block_admittances[POWER_BLOCKS - 1 - age];
        power_voltages[age] = reading->block_voltages[POWER_BLOCKS - 1 - age];
    }
}

/* Fills power_swings: the susceptance that nothing explains, and the conductance. */
static void find_swings(const power_reading *reading, const power_impedance *impedance, float base)
{
    float r = impedance->resistance, x = impedance->reactance, passing = 0.0f, last_drop = 0.0f;
    float pace =
        (1.0f - POWER_STATOR_SHARE) * r / x * TAU / 2.0f * reading->frequency / POWER_BLOCK_RATE;
    int age, k;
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
    for (age = count - 1; age >= 0; age--)
        for (k = 0; k < 2; k++)
            power_swings[age][k] = (power_swings[age][k] - power_swings[0][k]) / base;
}

/* Fills two swings. Blocks from before the history count as the newest does. */
static void measure(int line, swing *found)
{
    phasor turn = turn_of(-TAU / POWER_BLOCK_RATE * power_lines[line]), carrier = {1.0f, 0.0f};
    phasor waves = {0.0f, 0.0f}, lines[2] = {{0.0f, 0.0f}, {0.0f, 0.0f}};
    float sums[2] = {0.0f, 0.0f}, squares[2] = {0.0f, 0.0f},
          share = 1.0f / (float)power_lengths[line];
    int age, k;
    for (age = 0; age < power_lengths[line] && age < count; age++) {
        for (k = 0; k < 2; k++) {
            float value = power_swings[age][k];
            sums[k] += value;
            squares[k] += value * value;
            lines[k] = plus(lines[k], scaled(carrier, value));
        }
        waves = plus(waves, carrier);
        carrier = times(carrier, turn);
    }
    for (k = 0; k < 2; k++) {
        float mean = share * sums[k];
        found[k].line = 2.0f * share * size_of(minus(lines[k], scaled(waves, mean)));
        found[k].variance = fmaxf(share * squares[k] - mean * mean, 0.0f);
    }
}

void cage_add(const power_reading *reading, const power_impedance *impedance)
{
    phasor admittance = reading->admittance;
    float r = impedance->resistance, least = POWER_LEAST_POWER_FACTOR * size_of(admittance);
    float leak = POWER_LOAD_LEAK + POWER_LOAD_LEAK_PER_DROP * r * fabsf(admittance.im) +
                 (POWER_LOAD_LEAK_PER_LOSS * r + impedance_doubt(impedance)) / impedance->reactance;
    float crossing = admittance.re - POWER_STATOR_SHARE * r * power_of(admittance), most = 0.0f;
    float fastest = impedance_fastest_line(impedance, admittance) * reading->frequency;
    swing found[2];
    int line, best = 0;
    remember(reading);
    find_swings(reading, impedance, fmaxf(crossing, least));
    for (line = 0; line < POWER_LINES && power_lines[line] <= fastest; line++) {
        float load, excess, beside;
        if (count < power_lengths[line]) continue;
        measure(line, found);
        load = sqrtf(found[1].variance);
        excess = found[0].line - leak * found[1].line - POWER_OVERTONE * load -
                 POWER_WIDE_OVERTONE * found[1].variance;
        beside = sqrtf(fmaxf(found[0].variance - found[0].line * found[0].line / 2.0f, 0.0f));
        if (excess > most && beside - leak * load < POWER_CLEAR * excess) {
            most = excess;
            best = line;
        }
    }
    is_loaded = crossing > least;
    if (most > 0.0f && power_lines[best] < POWER_SLOWEST_TURN * reading->frequency) {
        if (clear_windows < POWER_WINDOWS_TO_HOLD) clear_windows++;
        level = most;
        if (clear_windows < POWER_WINDOWS_TO_HOLD) return;
        held_line = best;
        held = level;
    } else {
        measure(held_line, found);
        clear_windows = 0;
        level = held = fminf(held, sqrtf(2.0f * found[0].variance));
    }
}

/* One sideband of the rotor's flux, over the leakage reactance. */
static phasor flux_of(const terminal *side, float speed, const power_impedance *impedance)
{
    phasor drop = scaled(side->current, POWER_STATOR_SHARE * impedance->resistance);
    phasor turned = rectangular(0.0f, speed * impedance->reactance);
    return minus(over(minus(side->voltage, drop), turned), side->current);
}

float gap_ripple(const power_reading *reading, const power_impedance *impedance)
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
        float ripple = size_of(moved);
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
        }
        if (turn < near_cage) ripple -= POWER_SOUND_CAGE * reading->admittance.re;
        if (turn >= POWER_SLOWEST_TURN && turn <= POWER_FASTEST_TURN) most = fmaxf(most, ripple);
    }
    return fmaxf(most - POWER_RIPPLE_OVERTONE * widest, 0.0f) /
           fmaxf(times(reading->admittance, back).re,
                 POWER_LEAST_MAGNETIZING * size_of(reading->admittance));
}
