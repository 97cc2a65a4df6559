/* SPDX-License-Identifier: GPL-2.0 */
/* How far a few noisy measurements can be trusted */
#ifndef SGEN_ANALYSIS_STATISTICS_H
#define SGEN_ANALYSIS_STATISTICS_H

#include <stddef.h>

struct sample {
	double *values;
	size_t count;
};

/* Student's t lies within plus or minus the result with this probability. */
double student_t(double probability, size_t freedom);
double sample_mean(const struct sample *sample);
/* Half the width of an interval for the difference of the means; each needs two values. */
double difference_margin(const struct sample *a, const struct sample *b, double confidence);

#endif
