/* Weighs the evidence against each switch, and names one. It follows suspects.py and detector.py
 * of rotortwin.models.inverter. */
#include "inverter.h"

#define NONE (-1)

typedef struct {
    float evidence;
    int is_open, is_new;
} suspect;

static suspect suspects[INVERTER_DIRECTIONS];
static float chances[INVERTER_DIRECTIONS], brisk_peak;
static int named, verdicts_left;

static void acquit_all(void)
{
    const suspect clean = {0.0f, 0, 0};
    int k;
    for (k = 0; k < INVERTER_DIRECTIONS; k++) suspects[k] = clean;
    named = verdicts_left = 0;
}

static void weigh(suspect *one, float log_odds, float way)
{
    int was_open = one->is_open;
    float weight = log_odds - (was_open ? INVERTER_CLEAR_BELOW : INVERTER_RAISE_ABOVE);
    float evidence = one->evidence + way * clip(weight, -INVERTER_MOST_WEIGHT, INVERTER_MOST_WEIGHT);
    one->evidence = clip(evidence, 0.0f, INVERTER_PROOF);
    one->is_open = was_open ? evidence > 0.0f : evidence >= INVERTER_PROOF;
    one->is_new = one->is_open && (one->is_new || !was_open);
}

/* Returns the chance that the drive gives no current. */
static float weigh_all(float way)
{
    float off = 0.0f;
    int k;
    for (k = 0; k < INVERTER_DIRECTIONS; k++) {
        const float *said;
        float against;
        inverter_view(k);
        said = dense_classify();
        chances[k] = said[INVERTER_OPEN];
        against = said[INVERTER_INTACT] + said[INVERTER_OFF] + INVERTER_LEAST_CHANCE;
        weigh(&suspects[k], logf((chances[k] + INVERTER_LEAST_CHANCE) / against), way);
        off += said[INVERTER_OFF];
    }
    return off / INVERTER_DIRECTIONS;
}

static int begin_turn(int direction)
{
    suspects[direction].is_new = 0;
    verdicts_left = INVERTER_TURN - 1;
    return named = direction;
}

/* Returns a switch that has not been named yet, or else the open one whose turn it is. */
static int name(void)
{
    int k;
    for (k = 0; k < INVERTER_DIRECTIONS; k++)
        if (suspects[k].is_new) return begin_turn(k);
    if (verdicts_left && suspects[named].is_open) {
        verdicts_left--;
        return named;
    }
    for (k = 1; k <= INVERTER_DIRECTIONS; k++) {
        int following = (named + k) % INVERTER_DIRECTIONS;
        if (suspects[following].is_open) return begin_turn(following);
    }
    return NONE;
}

void model_reset(void)
{
    inverter_forget_trail();
    acquit_all();
    brisk_peak = 0.0f;
}

int model_commission(void)
{
    inverter_follow();
    return 1;
}

model_judgement model_judge(void)
{
    model_judgement judgement = {MODEL_UNKNOWN, 0.0f, 0, 0.0f};
    inverter_progress done = inverter_follow();
    int can_see = 0, direction;
    if (done.motion > INVERTER_BRISK_MOTION) brisk_peak = done.peak;
    if (done.motion > INVERTER_LEAST_MOTION)
        can_see = weigh_all(done.way) < 0.5f;
    else if (done.size <= INVERTER_STALL_CURRENT * brisk_peak)
        acquit_all();
    direction = name();
    if (direction != NONE) {
        judgement.label = inverter_labels[direction];
        judgement.confidence = chances[direction];
    } else if (can_see) {
        judgement.label = 0;
        judgement.confidence = 1.0f - chances[dense_best(chances, INVERTER_DIRECTIONS)];
    }
    return judgement;
}
