/* The spectral model. It follows rotortwin.models.spectral.references and .detector. */
#include "spectral.h"

static spectrum latest, references[SPECTRAL_MOST_REFERENCES];
static int counts[SPECTRAL_MOST_REFERENCES], reference_count;
/* References on trial are of windows that only seemed healthy, and are not used yet. They are
 * gathered only while there are no others, so both kinds share one store. */
static int on_trial, commissioned, oldest_vote, skipped;

static void forget_votes(void)
{
    int vote, label;
    skipped = 0;
    for (vote = 0; vote < SPECTRAL_VOTES; vote++)
        for (label = 0; label < MODEL_LABELS; label++)
            spectral_recent[vote][label] = label ? 0.0f : 1.0f;
}

void model_reset(void)
{
    int i;
    for (i = 0; i <= SPECTRAL_MOST_REFERENCES; i++) {
        spectrum *each = i < SPECTRAL_MOST_REFERENCES ? &references[i] : &latest;
        each->axes = spectral_axes[i];
        each->power = spectral_power[i];
    }
    reference_count = on_trial = commissioned = oldest_vote = 0;
    forget_votes();
}

static float distance(int index) { return fabsf(logf(references[index].current / latest.current)); }

static int nearest(void)
{
    int i, best = 0;
    for (i = 1; i < reference_count; i++)
        if (distance(i) < distance(best)) best = i;
    return best;
}

static int sidebands_within(float most)
{
    int i;
    for (i = 0; i < SPECTRAL_SIDEBANDS; i++)
        if (size_of(latest.above[i]) > most || size_of(latest.below[i]) > most) return 0;
    return 1;
}

static void blend(spectrum *mean, float weight)
{
    int i;
    mean->current += weight * (latest.current - mean->current);
    mean->negative = towards(mean->negative, latest.negative, weight);
    for (i = 0; i < SPECTRAL_HARMONICS; i++)
        mean->harmonics[i] = towards(mean->harmonics[i], latest.harmonics[i], weight);
    for (i = 0; i < SPECTRAL_BANDS; i++)
        mean->axes[i] = towards(mean->axes[i], latest.axes[i], weight);
    for (i = 0; i < SPECTRAL_LINES; i++)
        mean->power[i] += weight * (latest.power[i] - mean->power[i]);
}

/* Takes the latest spectrum as healthy. Returns how many windows its reference now has. */
static int learn(void)
{
    int index = nearest();
    spectrum spare;
    if (reference_count && distance(index) <= SPECTRAL_SAME_LOAD) {
        if (counts[index] < SPECTRAL_MEMORY) counts[index]++;
        blend(&references[index], 1.0f / (float)counts[index]);
        return counts[index];
    }
    if (reference_count == SPECTRAL_MOST_REFERENCES) return 0;
    spare = references[reference_count];
    references[reference_count] = latest;
    latest.axes = spare.axes;
    latest.power = spare.power;
    return counts[reference_count++] = 1;
}

int model_commission(void)
{
    if (!commissioned && !on_trial) reference_count = 0;
    commissioned = 1;
    forget_votes();
    if (!spectral_analyse(&latest) || !sidebands_within(SPECTRAL_STEADY)) return 0;
    if (on_trial) reference_count = on_trial = 0;
    return learn() > 0;
}

static void cast_vote(void)
{
    int label, is_a_step, known = reference_count && !on_trial;
    const float *shares;
    spectral_features(&latest, known ? &references[nearest()] : 0);
    shares = dense_classify();
    is_a_step = shares[0] > SPECTRAL_SEEMS_HEALTHY && !sidebands_within(SPECTRAL_LOAD_STEP);
    if (!known && shares[0] > SPECTRAL_SEEMS_HEALTHY && sidebands_within(SPECTRAL_STEADY))
        on_trial = learn() < SPECTRAL_ADOPTED_WINDOWS;
    skipped = is_a_step ? skipped + (skipped <= SPECTRAL_MOST_SKIPPED) : 0;
    if (skipped && skipped <= SPECTRAL_MOST_SKIPPED) return;
    for (label = 0; label < MODEL_LABELS; label++)
        spectral_recent[oldest_vote][label] = shares[latest.backward ? spectral_mirror[label] : label];
    oldest_vote = (oldest_vote + 1) % SPECTRAL_VOTES;
}

/* The likeliest place of the likeliest kind. A kind goes by the index of its first label. */
static int choose(const float *shares)
{
    float kinds[MODEL_LABELS] = {0.0f};
    int label, best, kind;
    for (label = 0; label < MODEL_LABELS; label++) kinds[spectral_kinds[label]] += shares[label];
    best = kind = dense_best(kinds, MODEL_LABELS);
    for (label = kind; label < MODEL_LABELS; label++)
        if (spectral_kinds[label] == kind && shares[label] > shares[best]) best = label;
    return best;
}

model_judgement model_judge(void)
{
    model_judgement judgement = {MODEL_UNKNOWN, 0.0f, 0, 0.0f};
    float mean[MODEL_LABELS] = {0.0f};
    int vote, label;
    if (!spectral_analyse(&latest)) {
        forget_votes();
        return judgement;
    }
    cast_vote();
    for (vote = 0; vote < SPECTRAL_VOTES; vote++)
        for (label = 0; label < MODEL_LABELS; label++)
            mean[label] += spectral_recent[vote][label] / SPECTRAL_VOTES;
    label = mean[0] < SPECTRAL_ALARM_BELOW ? choose(mean) : 0;
    judgement.label = (uint16_t)label;
    judgement.confidence = clip(mean[label], 0.0f, 1.0f);
    return judgement;
}
