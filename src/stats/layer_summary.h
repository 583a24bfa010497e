#ifndef PARITY_STATS_LAYER_SUMMARY_H
#define PARITY_STATS_LAYER_SUMMARY_H

#include "stats/accumulator.h"

/* Writes the mean of each of the layer's channels, and returns its noise as a status has it. */
double summarise_layer(const struct accumulator *accumulator, uint32_t index, double *means);

#endif
