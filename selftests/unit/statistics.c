// SPDX-License-Identifier: GPL-2.0
/* diff's verdicts, on simulated runs whose truth is known */
#include <math.h>

#include "analysis/difference.h"
#include "unit.h"

#define RUNS_MAX 30

static double uniform(void)
{
	return (random_below(1ULL << 52) + 0.5) / (1ULL << 52);
}

static double normal(void)
{
	return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

/* Throughput is bounded by the line rate, and its bad runs trail away. */
static double trailing(void)
{
	return 1 + log(uniform());
}

static double with_outliers(void)
{
	return normal() - (random_below(10) ? 0 : 10);
}

static double two_levels(void)
{
	return random_below(2) + normal() / 10;
}

struct side {
	size_t runs;
	double deviation;
};

static struct sample draw(double *values, struct side side, double (*noise)(void))
{
	size_t i;

	for (i = 0; i < side.runs; i++)
		values[i] = 1000 + side.deviation * noise();
	return (struct sample){ values, side.runs };
}

/* What chance alone may add to a share that was counted over so many trials */
static double allowance(double share, unsigned int trials)
{
	return share + 4 * sqrt(share * (1 - share) / trials);
}

static void t_matches_the_tables(void **state)
{
	static const double known[][3] = {
		{ 0.95, 1, 12.706 },   { 0.95, 2, 4.303 },  { 0.95, 3, 3.182 },
		{ 0.95, 4, 2.776 },    { 0.95, 9, 2.262 },  { 0.95, 30, 2.042 },
		{ 0.95, 9999, 1.960 }, { 0.99, 1, 63.657 }, { 0.99, 5, 4.032 },
		{ 0.999, 2, 31.599 },  { 0.9, 10, 1.812 },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(known); i++)
		assert_float_equal(student_t(known[i][0], known[i][1]), known[i][2], 0.0006);
}

static void false_alarms_stay_at_the_level(void **state)
{
	static const struct {
		double (*noise)(void);
		struct side a, b;
	} cases[] = {
		{ normal, { 3, 1 }, { 3, 1 } },	       { normal, { 5, 1 }, { 5, 1 } },
		{ normal, { 30, 1 }, { 30, 1 } },      { normal, { 3, 10 }, { 3, 1 } },
		{ normal, { 3, 3 }, { 30, 1 } },       { normal, { 3, 100 }, { 30, 1 } },
		{ trailing, { 5, 1 }, { 5, 1 } },      { trailing, { 3, 1 }, { 10, 1 } },
		{ with_outliers, { 5, 1 }, { 5, 1 } }, { with_outliers, { 3, 1 }, { 10, 1 } },
		{ two_levels, { 5, 1 }, { 5, 1 } },
	};
	static const double levels[] = { 0.95, 0.99 };
	const unsigned int trials = 10000;
	unsigned int i, level, trial, alarms;
	double first[RUNS_MAX], second[RUNS_MAX];

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		for (level = 0; level < ARRAY_SIZE(levels); level++) {
			for (alarms = 0, trial = 0; trial < trials; trial++) {
				struct sample a = draw(first, cases[i].a, cases[i].noise);
				struct sample b = draw(second, cases[i].b, cases[i].noise);

				alarms += fabs(sample_mean(&b) - sample_mean(&a)) >
					  difference_margin(&a, &b, levels[level]);
			}
			if (getenv("VERBOSE"))
				print_message("case %u at %g: %u\n", i, levels[level], alarms);
			assert_in_range(alarms, 0, trials * allowance(1 - levels[level], trials));
		}
	}
}

static struct direction *add_run(struct saved_file *file)
{
	return direction_list_append(&run_list_append(&file->runs)->directions);
}

static struct saved_file simulate(unsigned int points, unsigned int repeats, double mean,
				  double deviation)
{
	struct saved_file file = {};
	unsigned int i;

	for (i = 0; i < points * repeats; i++) {
		add_run(&file)->receiver = (struct flow_result){
			.present = true,
			.bits_per_second = real_of(mean + deviation * normal()),
		};
		text_set(text_map_put(&file.runs.items[i].sweep, "size"),
			 human_format("%u", i % points).text);
	}
	return file;
}

/* This frees both files. */
static bool has_verdict(struct saved_file a, struct saved_file b, const char *verdict)
{
	struct difference difference = find_difference(&a, &b, 95, 1);
	bool same = !strcmp(value_text(verdict_value(&difference.verdict)), verdict);

	difference_free(&difference);
	saved_file_free(&a);
	saved_file_free(&b);
	return same;
}

/* How often B, at @mean, gets @verdict against an A at 1000 */
static unsigned int count_verdicts(unsigned int trials, const char *verdict, unsigned int points,
				   unsigned int repeats, double mean, double deviation)
{
	unsigned int count = 0;

	while (trials--) {
		struct saved_file a = simulate(points, repeats, 1000, deviation);

		count += has_verdict(a, simulate(points, repeats, mean, deviation), verdict);
	}
	return count;
}

/* With an interval at 95% for each point, a fifth of these would be alarms. */
static void a_sweep_shares_the_risk(void **state)
{
	unsigned int quiet = count_verdicts(200, "no clear change", 8, 8, 1000, 100);

	assert_in_range(200 - quiet, 0, 200 * allowance(0.05, 200));
}

static void real_changes_are_found(void **state)
{
	assert_in_range(count_verdicts(200, "regression", 1, 5, 950, 15), 190, 200);
	assert_in_range(count_verdicts(200, "improvement", 1, 5, 1050, 15), 190, 200);
}

static void small_changes_and_few_runs_are_no_regression(void **state)
{
	assert_int_equal(count_verdicts(1, "no clear change", 1, 3, 995, 0), 1);
	assert_int_equal(count_verdicts(1, "regression", 1, 3, 985, 0), 1);
	assert_int_equal(count_verdicts(1, "too few runs", 1, 2, 10, 1), 1);
}

/* Three equal runs; the first has @first round trips, and the others 1,000. */
static struct saved_file round_trips(int first, double per_second, s64 p99_ns)
{
	struct saved_file file = {};
	int i;

	for (i = 0; i < 3; i++)
		add_run(&file)->latency = (struct latency){
			.present = true,
			.transactions = integer_of(i ? 1000 : first),
			.transactions_per_second = real_of(per_second),
			.p99_ns = integer_of(p99_ns),
		};
	return file;
}

#define assert_verdict(a, b, verdict) assert_true(has_verdict(a, b, verdict))

static void p99_needs_round_trips(void **state)
{
	assert_verdict(round_trips(100, 50, 1e6), round_trips(100, 50, 2e6), "regression");
	assert_verdict(round_trips(99, 50, 1e6), round_trips(100, 50, 2e6), "too few round trips");
	assert_verdict(round_trips(100, 50, 2e6), round_trips(13, 50, 1e6), "too few round trips");
	/* Their rate can still be judged. */
	assert_verdict(round_trips(26, 50, 1e6), round_trips(13, 25, 1e6), "regression");
}

static const struct CMUnitTest tests[] = {
	TEST(t_matches_the_tables),
	TEST(false_alarms_stay_at_the_level),
	TEST(a_sweep_shares_the_risk),
	TEST(real_changes_are_found),
	TEST(small_changes_and_few_runs_are_no_regression),
	TEST(p99_needs_round_trips),
};

GROUP(statistics)
