/* The self-organising map: smooth, look up, vote. It follows rotortwin.models.som.detector. */
#include <math.h>

#include "model.h"
#include "method_data.h"

static int alarms; /* in a row */

void model_reset(void) { alarms = 0; }
int model_commission(void) { return 1; }

static uint32_t squared(int16_t count) { return (uint32_t)((int32_t)count * count); }

/* Returns the label of the nearest node, or the last label for an input beyond its reach. */
static int look_up(const float *input)
{
    float point[MODEL_CHANNELS], least = 0.0f;
    int node, best = 0, i, j;
    for (i = 0; i < MODEL_CHANNELS; i++) {
        point[i] = 0.0f;
        for (j = 0; j < MODEL_CHANNELS; j++) point[i] += som_metric[i][j] * input[j];
    }
    for (node = 0; node < SOM_NODES; node++) {
        float distance = 0.0f;
        for (i = 0; i < MODEL_CHANNELS; i++) {
            float apart = point[i] - som_nodes[node][i];
            distance += apart * apart;
        }
        if (node == 0 || distance < least) {
            least = distance;
            best = node;
        }
    }
    return sqrtf(least) > som_reach[best] ? MODEL_LABELS - 1 : som_labels[best];
}

model_judgement model_judge(void)
{
    /* Whole numbers, because a running sum of floats would keep the rounding of a surge. */
    uint64_t sums[MODEL_CHANNELS] = {0};
    int32_t sample, votes[MODEL_LABELS] = {0};
    model_judgement judgement = {0, 0.0f, 0, 0.0f};
    float input[MODEL_CHANNELS];
    int i, label = 0;
    for (sample = 0; sample < MODEL_WINDOW; sample++) {
        const int16_t *newest = model_row(sample), *oldest;
        for (i = 0; i < MODEL_CHANNELS; i++) sums[i] += squared(newest[i]);
        if (sample < SOM_SMOOTHING - 1) continue;
        oldest = model_row(sample - (SOM_SMOOTHING - 1));
        for (i = 0; i < MODEL_CHANNELS; i++) {
            input[i] = sqrtf((float)sums[i] / SOM_SMOOTHING) * model_scale[i] / som_bases[i];
            sums[i] -= squared(oldest[i]);
        }
        votes[look_up(input)]++;
    }
    if (2 * votes[0] < SOM_LOOKUPS)
        for (label = i = 1; i < MODEL_LABELS; i++)
            if (votes[i] > votes[label]) label = i;
    judgement.label = (uint16_t)label;
    judgement.confidence = (float)votes[label] / SOM_LOOKUPS;
    alarms = label ? alarms + (alarms <= SOM_RIDE_THROUGH) : 0;
    if (label == SOM_DIP && alarms <= SOM_RIDE_THROUGH) {
        judgement.label = 0;
        judgement.confidence = 1.0f - judgement.confidence;
    }
    return judgement;
}
