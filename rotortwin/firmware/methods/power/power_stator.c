/* The leakage impedance and the stator's asymmetry. It follows rotortwin.models.power.impedance
 * and .winding. */
#include "power.h"

static float learnt, first_strength[POWER_HARMONICS];
static terminal first_negative;
static phasor first_mirrored[POWER_HARMONICS];

static float *next_input;

static float squared(float value) { return value * value; }

power_impedance impedance_usual(phasor admittance)
{
    power_impedance usual;
    float ohms = 1.0f / size_of(admittance);
    usual.resistance = POWER_USUAL_RESISTANCE * ohms;
    usual.reactance = POWER_USUAL_REACTANCE * ohms;
    usual.resistance_variance = usual.reactance_variance = squared(POWER_USUAL_DOUBT * ohms);
    return usual;
}

power_impedance impedance_on_another_day(power_impedance first)
{
    first.resistance_variance += squared(POWER_RESISTANCE_BY_DAY * first.resistance);
    first.reactance_variance += squared(POWER_REACTANCE_BY_DAY * first.reactance);
    return first;
}

float impedance_doubt(const power_impedance *of)
{
    return sqrtf(of->resistance_variance + of->reactance_variance);
}

float impedance_fastest_line(const power_impedance *of, phasor admittance)
{
    float resistance = of->resistance + 2.0f * sqrtf(of->resistance_variance);
    return POWER_SLIP_MARGIN * 2.0f * (1.0f - POWER_STATOR_SHARE) * resistance * admittance.re;
}

power_impedance impedance_faster(power_impedance slow, float ratio)
{
    slow.reactance *= ratio;
    slow.reactance_variance *= squared(ratio);
    return slow;
}

phasor impedance_negative(const power_impedance *of)
{
    return rectangular((1.0f + POWER_STATOR_SHARE) / 2.0f * of->resistance, -of->reactance);
}

void impedance_restart(power_meter *meter)
{
    meter->windows = meter->scatter = 0.0f;
    meter->mean = rectangular(0.0f, 0.0f);
}

void impedance_add(power_meter *meter, const power_reading *reading, float weight, float ratio)
{
    float distortion = 0.0f, squares = 0.0f, weighed_squares = 0.0f, share;
    phasor sum = {0.0f, 0.0f}, error;
    int k;
    for (k = 0; k < POWER_HARMONICS; k++) {
        const terminal *line = &reading->harmonics[k];
        phasor power = times(line->voltage, conjugate(line->current));
        float order = (float)power_orders[k];
        distortion += power_of(line->voltage);
        squares += power_of(line->current);
        weighed_squares += power_of(line->current) / fabsf(order);
        sum = plus(sum, rectangular(power.re / fabsf(order), power.im / order));
    }
    if (sqrtf(distortion) < POWER_LEAST_DISTORTION || !(weighed_squares > 0.0f)) return;
    meter->windows += weight * (1.0f - (1.0f - POWER_MEMORY) * meter->windows);
    share = weight / meter->windows;
    error = minus(rectangular(sum.re / weighed_squares, sum.im / squares / ratio), meter->mean);
    meter->mean = plus(meter->mean, scaled(error, share));
    meter->scatter = (1.0f - share) * (meter->scatter + share * power_of(error));
}

static void weigh(float *value, float *doubt, float measured, float variance)
{
    float share = *doubt / (*doubt + variance);
    *value += share * (measured - *value);
    *doubt = share * variance;
}

power_impedance impedance_refine(const power_meter *meter, power_impedance prior)
{
    phasor mean = meter->mean;
    float variance;
    if (meter->windows < POWER_LEAST_WINDOWS || mean.im <= 0.0f) return prior;
    variance = (meter->scatter + squared(POWER_LEAST_SCATTER * mean.im)) / (meter->windows - 2.0f);
    weigh(&prior.resistance, &prior.resistance_variance, mean.re > 0.0f ? mean.re : 0.0f, variance);
    weigh(&prior.reactance, &prior.reactance_variance, mean.im,
          variance / squared((float)power_orders[0]));
    return prior;
}

phasor winding_mirrored(const power_reading *reading, const power_impedance *impedance, int k)
{
    const terminal *line = &reading->mirrored[k];
    phasor ohms =
        rectangular(impedance->resistance, -(float)power_orders[k] * impedance->reactance);
    return times(minus(line->current, over(line->voltage, ohms)), reading->harmonics[k].voltage);
}

void winding_forget(void) { learnt = 0.0f; }

void winding_learn(const power_reading *reading, const power_impedance *impedance)
{
    float share = 1.0f / ++learnt;
    int k;
    first_negative.voltage = towards(first_negative.voltage, reading->negative.voltage, share);
    first_negative.current = towards(first_negative.current, reading->negative.current, share);
    for (k = 0; k < POWER_HARMONICS; k++) {
        first_mirrored[k] =
            towards(first_mirrored[k], winding_mirrored(reading, impedance, k), share);
        first_strength[k] += share * (power_of(reading->harmonics[k].voltage) - first_strength[k]);
    }
}

static void put(float value) { *next_input++ = value; }

static void put_phasor(phasor z)
{
    put(z.re);
    put(z.im);
}

static void put_squeezed(phasor z)
{
    put_phasor(scaled(z, 1.0f / sqrtf(1.0f + power_of(z) / 4.0f)));
}

/* The voltage that the negative sequence's current takes, beyond the supply's own. */
static phasor left_over(const terminal *negative, const power_impedance *impedance)
{
    return minus(times(impedance_negative(impedance), negative->current), negative->voltage);
}

int winding_describe(const power_reading *reading, const power_impedance *now,
                     const power_asymmetry *found, float *features)
{
    phasor fault = over(found->left, impedance_negative(now));
    float angle = power_of(fault) > 0.0f ? angle_of(fault) : 0.0f;
    float size = fmaxf(size_of(fault), POWER_LEAST_SIZE / now->reactance);
    float turns = floorf(angle / POWER_SECTOR + 0.5f);
    float noise = POWER_MIRROR_NOISE / (size * now->reactance);
    int k;
    fault = scaled(turn_of(angle), size);
    next_input = features;
    put_phasor(turn_of(angle - turns * POWER_SECTOR));
    put_squeezed(scaled(minus(reading->admittance, found->before), 1.0f / size));
    for (k = 0; k < POWER_HARMONICS; k++) {
        float strength = power_of(reading->harmonics[k].voltage) + squared(0.1f * noise);
        put_squeezed(scaled(over(found->mirrored[k], fault), 1.0f / strength));
    }
    put_phasor(scaled(reading->admittance, now->reactance));
    put(logf(size * now->reactance));
    put(atan2f(now->resistance, now->reactance));
    put(angle_of(reading->admittance));
    for (k = 0; k < POWER_HARMONICS; k++)
        put(log1pf(size_of(reading->harmonics[k].voltage) / noise));
    put(logf(found->allowed));
    put(found->is_known ? 1.0f : 0.0f);
    return (3 - (int)turns) % 3;
}

float winding_compare(const power_reading *reading, const power_impedance *now,
                      const power_impedance *then, phasor before, int *sector)
{
    phasor current = reading->negative.current;
    float unbalance = size_of(reading->negative.voltage) + POWER_VOLTAGE_SENSORS;
    float driven = fminf(size_of(current), unbalance / size_of(impedance_negative(now)));
    power_asymmetry found;
    int k;
    found.left = left_over(&reading->negative, now);
    found.allowed = POWER_LEAST_ASYMMETRY + POWER_DOUBTS * impedance_doubt(now) * driven;
    found.before = before;
    found.is_known = then != 0;
    if (then) {
        found.left = minus(found.left, left_over(&first_negative, then));
        found.allowed += POWER_DOUBTS * impedance_doubt(then) * size_of(first_negative.current);
        current = minus(current, first_negative.current);
    } else {
        found.allowed += POWER_UNKNOWN_SENSORS;
    }
    found.allowed += POWER_CIRCUIT_ERROR * size_of(times(impedance_negative(now), current));
    for (k = 0; k < POWER_HARMONICS; k++) {
        float strength = power_of(reading->harmonics[k].voltage);
        float share = strength / (first_strength[k] + squared(POWER_MIRROR_NOISE));
        found.mirrored[k] = minus(winding_mirrored(reading, now, k),
                                  scaled(first_mirrored[k], then ? share : 0.0f));
    }
    *sector = winding_describe(reading, now, &found, model_inputs);
    return size_of(found.left) / found.allowed;
}
