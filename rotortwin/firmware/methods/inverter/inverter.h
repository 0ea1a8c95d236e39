#ifndef INVERTER_H
#define INVERTER_H

#include "method_data.h"
#include "model.h"

typedef struct {
    float way;                /* that the window covered */
    float motion, size, peak; /* at its end */
} inverter_progress;

void inverter_forget_trail(void);

/* Takes the window's samples into the sums, and fills inverter_features. */
inverter_progress inverter_follow(void);

/* Fills model_inputs with the features as one direction sees them. */
void inverter_view(int direction);

#endif
