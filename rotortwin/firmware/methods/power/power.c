/* The power model. It follows rotortwin.models.power.detector. */
#include "power.h"

static const model_judgement healthy = {0, 1.0f, 0, 0.0f}, blind = {MODEL_UNKNOWN, 0.0f, 0, 0.0f};

static power_reading reading;
static int on_drive, last_part, streak;
static float shares[POWER_STATOR_LABELS];
static model_judgement verdict;

static void start_again(model_judgement with)
{
    last_part = POWER_INTACT;
    streak = 0;
    verdict = with;
}

void model_reset(void)
{
    on_drive = !POWER_FOR_MAINS;
    mains_reset();
    drive_reset();
    supply_reset();
    start_again(healthy);
}

/* Returns whether there is a reading. */
static int read_window(void)
{
    int is_read = !on_drive && power_read(&reading);
    if (!POWER_FOR_DRIVES) return is_read;
    if (!is_read && !power_read_drive(&reading)) return 0;
    lines_follow(&reading);
    if (!on_drive && supply_proves_a_drive(&reading)) {
        on_drive = 1;
        drive_interrupt();
    }
    return 1;
}

int model_commission(void)
{
    int suits_a_drive;
    start_again(healthy);
    if (!read_window()) {
        drive_interrupt();
        return 0;
    }
    suits_a_drive = POWER_FOR_DRIVES && drive_commission(&reading, on_drive);
    return !on_drive && power_suits_mains(&reading) ? mains_commission(&reading) : suits_a_drive;
}

/* Returns the likeliest place of the likeliest kind, among the stator's labels. */
static int name_stator_fault(int sector)
{
    const float *latest = on_drive ? drive_classify() : dense_classify();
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

static void count(power_finding found, int mirror)
{
    int part = found.part, place = part == POWER_OPEN_LINE ? found.line : 0, label;
    streak = part != last_part ? 1 : streak + (streak < POWER_NAMING_MEMORY);
    last_part = part;
    if (part == POWER_STATOR) place = name_stator_fault(found.sector);
    if (streak < (part == POWER_INTACT ? POWER_WINDOWS_TO_CLEAR : POWER_WINDOWS_TO_ALARM)) return;
    label = power_first_labels[part] + place;
    verdict.label = (uint16_t)(mirror ? power_mirror[label] : label);
    verdict.confidence = part == POWER_STATOR ? fminf(shares[place], 1.0f) : 1.0f;
}

static model_judgement judge_mains(int is_read)
{
    model_judgement judgement;
    power_finding found;
    if (!(is_read && power_suits_mains(&reading)) || mains_is_stopped(&reading)) {
        start_again(healthy);
        return blind;
    }
    found = mains_assess(&reading);
    if (found.part != POWER_DISTURBED) count(found, 0);
    judgement = verdict;
    if (reading.backward) judgement.label = (uint16_t)power_mirror[verdict.label];
    return judgement;
}

static model_judgement judge_drive(int is_read)
{
    power_finding found = {POWER_DISTURBED, 0, 0};
    found.line = lines_open();
    if (found.line >= 0 || !is_read) drive_interrupt();
    if (found.line >= 0) found.part = POWER_OPEN_LINE;
    else if (is_read) found = drive_assess(&reading);
    if (found.part == POWER_DISTURBED) start_again(blind);
    else count(found, found.part != POWER_OPEN_LINE && reading.backward);
    return verdict;
}

model_judgement model_judge(void)
{
    int is_read = read_window();
    return POWER_FOR_DRIVES && on_drive ? judge_drive(is_read) : judge_mains(is_read);
}
