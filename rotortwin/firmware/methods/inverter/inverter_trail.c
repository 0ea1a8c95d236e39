/* What the currents' space vector has lately done. It follows rotortwin.models.inverter.trail. */
#include "inverter.h"

static phasor last, dragged, last_heading;
static float peak, motion;

static float greater(float a, float b) { return a > b ? a : b; }

/* Moves on to a vector, and fills `sample` with what it adds to the sums. */
static void measure(phasor vector, float *sample)
{
    phasor now, before, string, heading;
    float length, way, per_peak;
    int k;
    if (peak == 0.0f) last = dragged = vector;
    peak = greater(greater(peak, size_of(vector)), INVERTER_LEAST_PEAK);
    per_peak = 1.0f / peak;
    now = scaled(vector, per_peak);
    before = scaled(last, per_peak);
    string = minus(now, scaled(dragged, per_peak));
    length = greater(size_of(string), INVERTER_SLACK);
    way = length - INVERTER_SLACK;
    heading = scaled(string, 1.0f / length);
    for (k = 0; k < INVERTER_DIRECTIONS; k++) {
        phasor back = conjugate(inverter_axes[k]), seen = times(now, back);
        float wave = greater(seen.re, 0.0f);
        float furthest = greater(fabsf(seen.re), fabsf(times(before, back).re));
        float nearness = greater(1.0f - furthest * (1.0f / INVERTER_REST_BAND), 0.0f);
        float rest = nearness * greater(seen.im, 0.0f);
        sample[INVERTER_WAVE_BY_WAY + k] = way * wave;
        sample[INVERTER_REST_BY_WAY + k] = way * rest;
        sample[INVERTER_WAVE_BY_TIME + k] = wave;
        sample[INVERTER_REST_BY_TIME + k] = rest;
    }
    sample[INVERTER_SWEEP] = way * times(heading, conjugate(now)).im;
    sample[INVERTER_BEND] = way * (1.0f - times(heading, conjugate(last_heading)).re);
    sample[INVERTER_WAY] = way;
    sample[INVERTER_TIME] = 1.0f;
    dragged = plus(dragged, scaled(heading, way * peak));
    last = vector;
    last_heading = heading;
}

/* Pours a sample into the first stage, and some of each stage into the next. */
static void hand_on(float *sample)
{
    float way = sample[INVERTER_WAY];
    int stage, column;
    for (stage = 0; stage < INVERTER_STAGES; stage++) {
        float *sums = inverter_sums[stage];
        float share = way / (way + inverter_reaches[stage]) + INVERTER_SUM_LEAK;
        for (column = 0; column < INVERTER_SUMS; column++) {
            float poured = share * sums[column];
            sums[column] += sample[column] - poured;
            sample[column] = poured;
        }
    }
}

static void describe(int stage)
{
    const float *sums = inverter_sums[stage];
    float *out = inverter_features[stage];
    float way = sums[INVERTER_WAY] + INVERTER_LEAST_WAY;
    float per_way = 1.0f / way, per_time = 1.0f / (sums[INVERTER_TIME] + INVERTER_LEAST_TIME);
    int column;
    for (column = 0; column < INVERTER_WAY; column++) {
        int by_time = column >= INVERTER_WAVE_BY_TIME && column < INVERTER_SWEEP;
        out[column] = sums[column] * (by_time ? per_time : per_way);
    }
    out[INVERTER_WAY] = sqrtf(sums[INVERTER_WAY] * per_time);
    out[INVERTER_TIME] = way / inverter_reaches[stage];
}

void inverter_forget_trail(void)
{
    int stage, column;
    last = dragged = last_heading = rectangular(0.0f, 0.0f);
    peak = motion = 0.0f;
    for (stage = 0; stage < INVERTER_STAGES; stage++)
        for (column = 0; column < INVERTER_SUMS; column++) inverter_sums[stage][column] = 0.0f;
}

inverter_progress inverter_follow(void)
{
    inverter_progress done = {0.0f, 0.0f, 0.0f, 0.0f};
    float sample[INVERTER_SUMS], way;
    int32_t row;
    int stage;
    for (row = 0; row < MODEL_WINDOW; row++) {
        const int16_t *counts = model_row(row);
        measure(clarke(model_scale[0] * (float)counts[0], model_scale[1] * (float)counts[1],
                       model_scale[2] * (float)counts[2]),
                sample);
        way = sample[INVERTER_WAY];
        hand_on(sample);
        motion = clip(motion * (1.0f - INVERTER_MOTION_LEAK) + way, 0.0f, INVERTER_FULL_MOTION);
        peak *= 1.0f - INVERTER_PEAK_LEAK - INVERTER_PEAK_FADE * way;
        done.way += way;
    }
    for (stage = 0; stage < INVERTER_STAGES; stage++) describe(stage);
    done.motion = motion;
    done.size = size_of(last);
    done.peak = peak;
    return done;
}

void inverter_view(int direction)
{
    float *input = model_inputs;
    int stage, first, k;
    for (stage = 0; stage < INVERTER_STAGES; stage++) {
        const float *features = inverter_features[stage];
        for (first = 0; first < INVERTER_SWEEP; first += INVERTER_DIRECTIONS) {
            for (k = direction; k < INVERTER_DIRECTIONS; k++) *input++ = features[first + k];
            for (k = 0; k < direction; k++) *input++ = features[first + k];
        }
        for (k = INVERTER_SWEEP; k < INVERTER_SUMS; k++) *input++ = features[k];
    }
}
