/* What one window says. It follows rotortwin.models.power.reading. */
#include "power.h"

static terminal blocks[POWER_BLOCKS];
static float direct_current;

/* Fills power_vectors, less their means. Returns whether the phases came in the order a, c, b. */
static int take_vectors(void)
{
    phasor means[2] = {{0.0f, 0.0f}, {0.0f, 0.0f}};
    float turning = 0.0f;
    int n, k;
    for (n = 0; n < POWER_WINDOW; n++)
        for (k = 0; k < 2; k++) {
            const int16_t *row = model_row(n) + 3 * (1 - k);
            const float *scale = model_scale + 3 * (1 - k);
            power_vectors[n][k] = clarke((float)row[0] * scale[0], (float)row[1] * scale[1],
                                         (float)row[2] * scale[2]);
            means[k] = plus(means[k], scaled(power_vectors[n][k], power_taper[n]));
        }
    for (n = 0; n < POWER_WINDOW; n++) {
        for (k = 0; k < 2; k++) power_vectors[n][k] = minus(power_vectors[n][k], means[k]);
        if (n) turning += times(conjugate(power_vectors[n - 1][0]), power_vectors[n][0]).im;
    }
    direct_current = size_of(means[1]);
    for (n = 0; turning < 0.0f && n < POWER_WINDOW; n++)
        for (k = 0; k < 2; k++) power_vectors[n][k] = conjugate(power_vectors[n][k]);
    return turning < 0.0f;
}

/* The amplitudes and phases at `step` radians a sample. The carrier is begun anew at each hop,
 * before single precision lets it stray. */
static terminal transform(int first, int count, const float *taper, float step)
{
    terminal sum = {{0.0f, 0.0f}, {0.0f, 0.0f}};
    phasor turn = turn_of(-step), carrier = turn;
    int n;
    for (n = 0; n < count; n++) {
        phasor weight;
        carrier = n % POWER_HOP ? times(carrier, turn) : turn_of(-step * (float)n);
        weight = scaled(carrier, taper[n]);
        sum.voltage = plus(sum.voltage, times(weight, power_vectors[first + n][0]));
        sum.current = plus(sum.current, times(weight, power_vectors[first + n][1]));
    }
    return sum;
}

/* Fills the blocks at `step`, and returns a better one. */
static float refine_step(float step)
{
    phasor advance = {0.0f, 0.0f};
    int k;
    for (k = 0; k < POWER_BLOCKS; k++) {
        blocks[k] = transform(k * POWER_HOP, POWER_BLOCK, power_block_taper, step);
        if (k) advance = plus(advance, times(conjugate(blocks[k - 1].voltage), blocks[k].voltage));
    }
    if (!(power_of(advance) > 0.0f)) return step;
    return step + angle_of(times(advance, turn_of(-step * POWER_HOP))) / POWER_HOP;
}

static terminal line_at(float step, phasor scale)
{
    terminal line = transform(0, POWER_WINDOW, power_taper, step);
    line.voltage = times(line.voltage, scale);
    line.current = times(line.current, scale);
    return line;
}

static int stands_out(terminal positive, terminal negative)
{
    float voltage = 0.0f, current = 0.0f;
    int n;
    for (n = 0; n < POWER_WINDOW; n++) {
        voltage += POWER_LEAST_FUNDAMENTAL * power_taper[n] * power_of(power_vectors[n][0]);
        current += POWER_LEAST_FUNDAMENTAL * power_taper[n] * power_of(power_vectors[n][1]);
    }
    for (n = 0; n < POWER_BLOCKS; n++)
        if (!(power_of(blocks[n].voltage) > 0.0f)) return 0;
    return power_of(positive.voltage) + power_of(negative.voltage) > voltage &&
           power_of(positive.current) + power_of(negative.current) > current &&
           power_of(positive.voltage) > 0.0f && power_of(positive.current) > 0.0f;
}

int power_suits_mains(const power_reading *reading)
{
    return fabsf(reading->frequency - POWER_MID_FREQUENCY) <= POWER_FREQUENCY_REACH;
}

static void read_blocks(power_reading *found, float step)
{
    float least = INFINITY, most = -INFINITY, sum = 0.0f;
    int k;
    found->least_voltage = INFINITY;
    found->most_voltage = 0.0f;
    for (k = 0; k < POWER_BLOCKS; k++) {
        found->block_voltages[k] = size_of(blocks[k].voltage);
        found->block_admittances[k] = over(blocks[k].current, blocks[k].voltage);
        found->least_voltage = fminf(found->least_voltage, found->block_voltages[k]);
        found->most_voltage = fmaxf(found->most_voltage, found->block_voltages[k]);
    }
    found->voltage_change = found->most_voltage / found->least_voltage - 1.0f;
    found->is_steady = found->voltage_change < POWER_STEADY_VOLTAGE;
    for (k = 0; k < POWER_BLOCKS - 1; k++) {
        phasor advance = over(blocks[k + 1].voltage, blocks[k].voltage);
        float turn = step * POWER_HOP + angle_of(times(advance, turn_of(-step * POWER_HOP)));
        found->block_turns[k] = turn;
        least = fminf(least, turn);
        most = fmaxf(most, turn);
        sum += turn;
    }
    found->frequency_change = (most - least) / sum * (POWER_BLOCKS - 1);
}

/* `step` is a guess. Returns 0 unless a supply of `low` to `high` hertz stands out. */
static int read_near(power_reading *found, float step, float low, float high)
{
    const phasor one = {1.0f, 0.0f};
    terminal positive;
    float angle, share;
    int k;
    step = refine_step(refine_step(step));
    found->frequency = step * POWER_RATE / TAU;
    if (!(found->frequency >= low && found->frequency <= high)) return 0;
    positive = line_at(step, one);
    if (!stands_out(positive, line_at(-step, one))) return 0;
    found->direct_current = direct_current / size_of(positive.current);
    found->voltage = size_of(positive.voltage);
    found->admittance = over(positive.current, positive.voltage);
    angle = angle_of(positive.voltage);
    share = 1.0f / found->voltage;
    found->negative = line_at(-step, scaled(turn_of(angle), share));
    for (k = 0; k < POWER_HARMONICS; k++) {
        float order = (float)power_orders[k];
        found->harmonics[k] = line_at(order * step, scaled(turn_of(-order * angle), share));
        found->mirrored[k] = line_at(-order * step, scaled(turn_of(order * angle), share));
    }
    for (k = 0; POWER_FOR_DRIVES && k < POWER_EXTRAS; k++) {
        float order = (float)power_extra_orders[k];
        found->extras[k] = line_at(order * step, scaled(turn_of(-order * angle), share));
    }
    for (k = 0; k < POWER_RIPPLES; k++) {
        float beside = TAU / POWER_WINDOW * (float)(POWER_FIRST_RIPPLE + k);
        found->above[k] = line_at(step + beside, scaled(turn_of(-angle), share));
        found->below[k] = line_at(step - beside, scaled(turn_of(-angle), share));
    }
    read_blocks(found, step);
    return 1;
}

int power_read(power_reading *found)
{
    found->backward = take_vectors();
    return read_near(found, TAU * POWER_MID_FREQUENCY / POWER_RATE,
                     POWER_MID_FREQUENCY - POWER_FREQUENCY_REACH,
                     POWER_MID_FREQUENCY + POWER_FREQUENCY_REACH);
}

int power_read_drive(power_reading *found)
{
    float power = 0.0f, moved = 0.0f;
    int n;
    found->backward = take_vectors();
    for (n = 0; n < POWER_WINDOW; n++) power += power_taper[n] * power_of(power_vectors[n][0]);
    if (!(power > 0.0f)) return 0;
    for (n = POWER_LAG; n < POWER_WINDOW; n++)
        moved += power_taper[n - POWER_LAG / 2] *
                 power_of(minus(power_vectors[n][0], power_vectors[n - POWER_LAG][0]));
    return read_near(found, 2.0f * asinf(fminf(sqrtf(moved / power) / 2.0f, 1.0f)) / POWER_LAG,
                     POWER_LEAST_FREQUENCY, POWER_MOST_FREQUENCY);
}
