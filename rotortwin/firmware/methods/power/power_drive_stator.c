/* The stator's asymmetry on a drive, and the network that names it. It follows
 * rotortwin.models.power.drive_winding and .networks. */
#include "power.h"

enum { LEFT, VOLTAGE, CURRENT, BY_SENSORS, BY_WINDINGS, PARTS };
enum { ONSET_FEATURES = 4 };

static float learnt, first_doubt;
static phasor first[PARTS];

static int has_before, faulty_windows;
static phasor before;
static float voltage_before, onset[ONSET_FEATURES];

static void forget_onset(void)
{
    int k;
    for (k = 0; k < ONSET_FEATURES; k++) onset[k] = 0.0f;
}

void drive_winding_forget(void)
{
    int k;
    for (k = 0; k < PARTS; k++) first[k] = rectangular(0.0f, 0.0f);
    learnt = first_doubt = 0.0f;
    has_before = faulty_windows = 0;
    forget_onset();
}

static void find_state(const power_reading *reading, const power_impedance *impedance,
                       phasor *state)
{
    phasor z = impedance_negative(impedance), turned = conjugate(reading->admittance);
    state[VOLTAGE] = reading->negative.voltage;
    state[CURRENT] = reading->negative.current;
    state[LEFT] = minus(times(z, state[CURRENT]), state[VOLTAGE]);
    state[BY_SENSORS] = times(z, turned);
    state[BY_WINDINGS] = scaled(turned, POWER_STATOR_SHARE * impedance->resistance);
}

void drive_winding_learn(const power_reading *reading, const power_impedance *impedance)
{
    float share = 1.0f / ++learnt;
    phasor state[PARTS];
    int k;
    find_state(reading, impedance, state);
    for (k = 0; k < PARTS; k++) first[k] = towards(first[k], state[k], share);
    first_doubt += share * (impedance_doubt(impedance) - first_doubt);
}

void drive_winding_was_healthy(const power_reading *reading)
{
    before = reading->block_admittances[0];
    voltage_before = reading->block_voltages[0];
    has_before = 1;
    faulty_windows = 0;
    forget_onset();
}

void drive_winding_speed_changed(void)
{
    has_before = 0;
    if (faulty_windows < POWER_ONSET_WINDOWS) forget_onset();
}

/* `change` is the state less that of commissioning. */
static float allowed_for(const power_reading *reading, const power_impedance *now,
                         const phasor *change, int is_known)
{
    const terminal *third = &reading->extras[0];
    float z = size_of(impedance_negative(now)), doubt = impedance_doubt(now);
    float driven = fminf(size_of(change[CURRENT]), size_of(change[VOLTAGE]) / z);
    phasor ohms =
        rectangular((1.5f - POWER_STATOR_SHARE / 2.0f) * now->resistance, 3.0f * now->reactance);
    return POWER_DRIVE_ASYMMETRY + POWER_CURRENT_SENSORS * size_of(change[BY_SENSORS]) +
           POWER_UNEQUAL_WINDINGS * size_of(change[BY_WINDINGS]) +
           (POWER_DRIVE_CIRCUIT_ERROR * z + POWER_DRIVE_DOUBTS * doubt) * driven +
           (is_known ? (doubt + first_doubt) * size_of(first[CURRENT])
                     : POWER_DRIVE_UNKNOWN_SENSORS) +
           POWER_SHAKEN_ROTOR * size_of(minus(times(ohms, third->current), third->voltage));
}

float drive_winding_compare(const power_reading *reading, const power_impedance *now, int is_known,
                            int *sector)
{
    float *features = power_drive_units[0];
    power_asymmetry found;
    phasor change[PARTS];
    int k;
    find_state(reading, now, change);
    for (k = 0; is_known && k < PARTS; k++) change[k] = minus(change[k], first[k]);
    for (k = 0; k < POWER_HARMONICS; k++) found.mirrored[k] = winding_mirrored(reading, now, k);
    found.left = change[LEFT];
    found.allowed = allowed_for(reading, now, change, is_known);
    found.before = has_before ? before : reading->admittance;
    found.is_known = is_known;
    *sector = winding_describe(reading, now, &found, features);
    if (has_before && faulty_windows < POWER_ONSET_WINDOWS) {
        float risen =
            logf(reading->voltage / voltage_before) / fmaxf(size_of(found.left), found.allowed);
        onset[0] = features[2];
        onset[1] = features[3];
        onset[2] = copysignf(logf(fabsf(risen) + sqrtf(risen * risen + 1.0f)), risen);
        onset[3] = 1.0f;
    }
    faulty_windows += faulty_windows < POWER_ONSET_WINDOWS;
    features[2] = onset[0];
    features[3] = onset[1];
    features[POWER_FEATURES] = onset[2];
    features[POWER_FEATURES + 1] = onset[3];
    features[POWER_FEATURES + 2] = logf(reading->frequency);
    return size_of(found.left) / found.allowed;
}

/* Each row of weights ends with its bias, and has one scale. */
const float *drive_classify(void)
{
    const int16_t *weight = power_drive_weights;
    const float *scale = power_drive_scales;
    float *x = power_drive_units[0], top, sum;
    int depth, row, k;
    for (depth = 1; depth <= POWER_DRIVE_LAYERS; depth++) {
        float *y = power_drive_units[depth % 2];
        for (row = 0; row < power_drive_sizes[depth]; row++) {
            sum = 0.0f;
            for (k = 0; k < power_drive_sizes[depth - 1]; k++) sum += (float)*weight++ * x[k];
            y[row] = (sum + (float)*weight++) * *scale++;
            if (y[row] < 0.0f && depth < POWER_DRIVE_LAYERS) y[row] = 0.0f;
        }
        x = y;
    }
    top = x[dense_best(x, POWER_STATOR_LABELS)];
    for (sum = 0.0f, k = 0; k < POWER_STATOR_LABELS; k++) sum += x[k] = expf(x[k] - top);
    for (k = 0; k < POWER_STATOR_LABELS; k++) x[k] /= sum;
    return x;
}
