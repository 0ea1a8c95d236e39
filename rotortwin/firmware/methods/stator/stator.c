/* The stator model. It follows rotortwin.models.stator.reference and .detector. */
#include "method_data.h"
#include "model.h"
#include "stator_reading.h"

typedef struct {
    stator_reading mean;
    int32_t windows;
} reference;

typedef struct {
    int sector;
    int clear;
    float size;
} departure;

static reference known[STATOR_MAX_REFERENCES];
static int known_count;

void model_reset(void) { known_count = 0; }

static float distance(const reference *each, const stator_reading *reading)
{
    return fabsf(logf(reading->level / each->mean.level));
}

/* Returns the nearest reference of the same phase order, but for `except`, or 0. */
static reference *nearest(const stator_reading *reading, const reference *except)
{
    reference *each, *best = 0;
    for (each = known; each < known + known_count; each++)
        if (each != except && each->mean.reversed == reading->reversed)
            if (!best || distance(each, reading) < distance(best, reading)) best = each;
    return best;
}

int model_commission(void)
{
    stator_reading reading;
    reference *near;
    if (!stator_read(&reading)) return 0;
    if (reading.noise > STATOR_UNSTEADY || size_of(reading.ratio) > STATOR_SINGLE_PHASE) return 0;
    near = nearest(&reading, 0);
    if (known_count < STATOR_MAX_REFERENCES &&
        (!near || distance(near, &reading) > STATOR_SAME_LOAD)) {
        known[known_count].mean = reading;
        known[known_count++].windows = 1;
    } else if (near) {
        float weight = 1.0f / (float)++near->windows;
        near->mean.level += (reading.level - near->mean.level) * weight;
        near->mean.ratio = towards(near->mean.ratio, reading.ratio, weight);
    } else {
        return 0;
    }
    return 1;
}

static int has_stopped(const stator_reading *reading)
{
    int i;
    for (i = 0; i < known_count; i++)
        if (!(reading->level < STATOR_STOPPED * known[i].mean.level)) return 0;
    return known_count > 0;
}

static float longest_level(void)
{
    int i, longest = 0;
    for (i = 1; i < known_count; i++)
        if (known[i].windows > known[longest].windows) longest = i;
    return known[longest].mean.level;
}

/* Fills model_inputs. */
static departure compare(const stator_reading *reading, const reference *near)
{
    const reference *second = near ? nearest(reading, near) : 0;
    float growth = near ? reading->level / near->mean.level : 1.0f;
    phasor expected = near ? scaled(near->mean.ratio, 1.0f / growth) : rectangular(0.0f, 0.0f);
    phasor change = minus(reading->ratio, expected), healthy;
    float size = size_of(change), angle = angle_of(change), *feature = model_inputs;
    float turns = floorf((angle - STATOR_FIRST_SECTOR) / STATOR_SECTOR + 0.5f);
    float floored = size > 0.003f ? size : 0.003f;
    departure found;
    healthy = scaled(times(expected, turn_of(-angle)), 1.0f / (floored + size_of(expected)));
    *feature++ = logf(floored);
    *feature++ = angle - STATOR_FIRST_SECTOR - turns * STATOR_SECTOR;
    *feature++ = healthy.re;
    *feature++ = healthy.im;
    *feature++ = clip(logf(growth), -1.5f, 1.5f);
    *feature++ = clip((1.0f - 1.0f / growth) / floored, -2.0f, 3.0f);
    *feature++ = logf(clip(reading->noise, 0.001f, 0.05f));
    *feature++ = second ? clip(distance(second, reading), 0.0f, 1.0f) : 1.0f;
    *feature = near ? 1.0f : 0.0f;
    found.sector = fabsf(turns) < 3.0f ? ((int)turns + 3) % 3 : 0;
    found.clear = size > STATOR_LEAST_CLEARANCE * reading->noise;
    found.size = size;
    return found;
}

/* The share of turns at which one of the rising tables has this value. */
static float interpolate(float value, const float *table)
{
    int i;
    if (value <= table[0]) return stator_severities[0];
    for (i = 1; i < STATOR_SIZES; i++)
        if (value < table[i]) {
            float along = (value - table[i - 1]) / (table[i] - table[i - 1]);
            return stator_severities[i - 1] * (1.0f - along) + stator_severities[i] * along;
        }
    return stator_severities[STATOR_SIZES - 1];
}

/* From the negative sequence, and from the positive one's rise as far as that agrees. */
static float severity(float size, float level)
{
    float growth = level / longest_level();
    float by_size = interpolate(size * growth, stator_sizes), limit = STATOR_RISE_DOUBT * by_size;
    float gap = interpolate(growth - 1.0f, stator_rises) - by_size;
    if (fabsf(gap) >= limit) return by_size;
    return by_size + STATOR_RISE_WEIGHT * gap * (1.0f - gap * gap / (limit * limit));
}

model_judgement model_judge(void)
{
    model_judgement judgement = {MODEL_UNKNOWN, 0.0f, 0, 0.0f};
    stator_reading reading;
    const reference *near;
    const float *shares;
    departure found;
    int best, winding;
    if (!stator_read(&reading) || has_stopped(&reading)) return judgement;
    near = nearest(&reading, 0);
    found = compare(&reading, near);
    shares = dense_classify();
    best = found.clear ? dense_best(shares, MODEL_LABELS) : 0;
    judgement.confidence = shares[best];
    judgement.label = 0;
    if (best == 0) return judgement;
    winding = (best - 1 + found.sector) % 3;
    judgement.label = (uint16_t)(1 + (reading.reversed ? stator_unswapped[winding] : winding));
    judgement.has_severity = near != 0;
    if (near) judgement.severity = severity(found.size, reading.level);
    return judgement;
}
