// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "lib/os.h"
#include "statistics.h"

/* Halvings that bring an angle to a double's precision */
#define BISECTIONS 52

/*
 * The probability that |t| < sqrt(freedom) * tan(angle).  For a whole number of
 * degrees of freedom, that is a finite series in the angle's cosine.
 */
static double probability_within(double angle, size_t freedom)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
	size_t power;

	for (power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t(double probability, size_t freedom)
{
	double low = 0, high = M_PI_2;
	unsigned int i;

	for (i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (probability_within(middle, freedom) < probability)
			low = middle;
		else
			high = middle;
	}
	return sqrt(freedom) * tan(low);
}

/* Summed as offsets, so that equal values have exactly their own mean */
double sample_mean(const struct sample *sample)
{
	double sum = 0;
	size_t i;

	for (i = 0; i < sample->count; i++)
		sum += sample->values[i] - sample->values[0];
	return sample->values[0] + sum / sample->count;
}

static double variance_of_mean(const struct sample *sample)
{
	double mean = sample_mean(sample), squares = 0;
	size_t i;

	for (i = 0; i < sample->count; i++)
		squares += (sample->values[i] - mean) * (sample->values[i] - mean);
	return squares / (sample->count - 1) / sample->count;
}

/*
 * Welch's statistic, but with the smaller sample's degrees of freedom.  Welch's
 * own estimate of them gives too many false alarms when a few noisy runs meet
 * many steady ones.
 */
double difference_margin(const struct sample *a, const struct sample *b, double confidence)
{
	return student_t(confidence, min(a->count, b->count) - 1) *
	       sqrt(variance_of_mean(a) + variance_of_mean(b));
}
