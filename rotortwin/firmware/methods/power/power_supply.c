/* Whether the supply is a drive, and whether one of its lines is open. It follows
 * rotortwin.models.power.supply and .drive_lines. */
#include "power.h"

static float nominal, running_voltage, running_current;
static int signs;

void supply_reset(void)
{
    nominal = running_voltage = running_current = 0.0f;
    signs = 0;
}

static int has_edges(const power_reading *reading)
{
    float angle = angle_of(reading->admittance);
    int k;
    for (k = 0; k < POWER_HARMONICS + POWER_EXTRAS - 1; k++) {
        int extra = k - POWER_HARMONICS + 1;
        phasor voltage = extra > 0 ? reading->extras[extra].voltage : reading->harmonics[k].voltage;
        float order = (float)(extra > 0 ? power_extra_orders[extra] : power_orders[k]);
        phasor matched = times(voltage, conjugate(times(power_edges[k], turn_of(order * angle))));
        if (!(matched.re > POWER_EDGE_COSINE * size_of(voltage))) return 0;
    }
    return size_of(reading->extras[POWER_EXTRAS - 1].voltage) > POWER_LEAST_EDGE;
}

int supply_proves_a_drive(const power_reading *reading)
{
    int is_off;
    if (!(nominal > 0.0f)) nominal = reading->frequency < POWER_MID_FREQUENCY ? 50.0f : 60.0f;
    is_off = fabsf(reading->frequency / nominal - 1.0f) > POWER_MAINS_REACH;
    signs = is_off || has_edges(reading) ? signs + 1 : 0;
    return signs >= POWER_PROVING_WINDOWS;
}

void lines_follow(const power_reading *reading)
{
    running_voltage = reading->voltage;
    running_current = size_of(reading->admittance) * reading->voltage;
}

/* The rms of each over the latest period. */
static void measure_lines(float *currents, float *voltages)
{
    int n, k;
    for (n = POWER_WINDOW - POWER_PERIOD; n < POWER_WINDOW; n++) {
        const int16_t *row = model_row(n);
        float values[6], star;
        for (k = 0; k < 6; k++) values[k] = (float)row[k] * model_scale[k];
        star = (values[3] + values[4] + values[5]) / 3.0f;
        for (k = 0; k < 3; k++) {
            currents[k] += values[k] * values[k];
            voltages[k] += (values[3 + k] - star) * (values[3 + k] - star);
        }
    }
    for (k = 0; k < 3; k++) {
        currents[k] = sqrtf(currents[k] / POWER_PERIOD);
        voltages[k] = sqrtf(voltages[k] / POWER_PERIOD);
    }
}

int lines_open(void)
{
    float currents[3] = {0.0f}, voltages[3] = {0.0f}, most;
    int line, is_open;
    if (!(running_voltage > 0.0f)) return -1;
    measure_lines(currents, voltages);
    most = currents[dense_best(currents, 3)];
    if (most > POWER_DEAD * running_current) {
        line = currents[1] < currents[0];
        if (currents[2] < currents[line]) line = 2;
        is_open = currents[line] < POWER_DEAD * most;
    } else {
        line = dense_best(voltages, 3);
        is_open = 2.0f * voltages[line] >
                  POWER_ONE_AXIS * (voltages[(line + 1) % 3] + voltages[(line + 2) % 3]);
    }
    return is_open && voltages[line] > POWER_LIVE * running_voltage ? line : -1;
}
