/* A trained model at work. model_data.h, which `rotortwin export` writes, has its sizes.
 *
 * To run it on a real ADC, call these as model_board.c does. */
#ifndef MODEL_H
#define MODEL_H

#include "model_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The label of a window that gives the model nothing to go by. It is no alarm. */
#define MODEL_UNKNOWN MODEL_LABELS

typedef struct {
    uint16_t label; /* an index into model_identity.labels */
    float confidence;
    int has_severity;
    float severity;
} model_judgement;

/* The SI value of one count of each input. Set it before the first window. */
extern float model_scale[MODEL_CHANNELS];

/* Forgets all that was learnt. Call it before anything else. */
void model_reset(void);

/* Takes a signed count per input. The window is the latest MODEL_WINDOW samples. */
void model_add(const int16_t *counts);

/* Call one of these every MODEL_PERIOD samples: the first while the machine is known to be
 * healthy. It returns 0 if the window was of no use. No sample may be added while they run. */
int model_commission(void);
model_judgement model_judge(void);

/* For the methods: the window's samples, oldest first. */
extern int32_t model_oldest;

static inline const int16_t *model_row(int32_t sample)
{
    sample += model_oldest;
    return model_samples[sample < MODEL_WINDOW ? sample : sample - MODEL_WINDOW];
}

#ifdef __cplusplus
}
#endif

#endif
