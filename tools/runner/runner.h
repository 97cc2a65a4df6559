/* SPDX-License-Identifier: GPL-2.0 */
/* Takes two agents through one test after another */
#ifndef SGEN_RUNNER_H
#define SGEN_RUNNER_H

#include "peer.h"

enum end {
	NEAR,
	FAR,
	ENDS
};

struct test {
	/* As for the end that leads; `datapath`, and those that name things, are the near end's. */
	struct sgen_settings settings;
	u64 peer_datapath;
	const char *peer_cpus;
	const char *peer_device;
	enum engine_choice engines[ENDS];
	bool reverse;
	bool both_ways;
	bool payload_given; /* so --verify is not to choose one */
	u64 warm_up_ns;
	u64 interval_ns;
	size_t intervals_kept; /* in each direction; more are merged */
	struct port_range ports; /* 0: the far end's own */
};

struct observer {
	struct peer peer;
	struct sgen_error failure; /* why it is lost */
};

struct runner {
	struct peer peers[ENDS];
	struct observer observers[OBSERVERS_MAX];
	u32 observer_count;
	struct loop *loop;
	/* Called with each interval of a direction, once both ends have told it */
	void (*on_interval)(const json_t *direction, const json_t *interval, void *context);
	void *context;
	u64 allowance_ns; /* for setting up the streams of this test */
	bool noted[ENDS];
	bool told_of_payload;
};

/*
 * @near is NULL for this end, or else a peer that can be started.  @runner is zeroed
 * but for its callback, and is to be closed even if this fails.
 */
int runner_open(struct runner *runner, const char *near, const char *far,
		const struct peer_options *options, struct sgen_error *error);
void runner_close(struct runner *runner);
/*
 * Append a test's directions to @directions, even if it fails or is cut short
 * after it has begun.  After a failure, the runner can only be closed.
 */
int runner_run(struct runner *runner, const struct test *test, json_t *directions,
	       struct sgen_error *error);
/* The same in two halves, between which several runners can wait for each other */
int runner_prepare(struct runner *runner, const struct test *test, struct sgen_error *error);
int runner_measure(struct runner *runner, const struct test *test, json_t *directions,
		   struct sgen_error *error);

static inline u32 test_flows(const struct test *test)
{
	return test->both_ways ? 2 : 1;
}

/* The end that sends, or requests, in that flow */
static inline enum end test_initiator(const struct test *test, u32 flow)
{
	return (test->both_ways ? flow : test->reverse) ? FAR : NEAR;
}

/* request.c: what to ask of an end.  @listening is the far end's answer. */
struct sgen_settings request_settings(const struct test *test, u32 flow, enum end end);
json_t *request_listen(const struct test *test);
json_t *request_connect(const struct test *test, const struct sgen_address *address,
			const json_t *listening);

/* integrity.c */
void integrity_choose_payload(struct runner *runner, struct test *test);
/* For a direction whose ends have both finished, and have found no damage of their own */
int integrity_check(const json_t *direction, const struct sgen_settings *settings,
		    struct sgen_error *error);

/* observer.c */
int observers_open(struct runner *runner, const struct peer_options *options,
		   struct sgen_error *error);
void observers_close(struct runner *runner);
/* Keep their channels alive; call it again by the time that it returns. */
u64 observers_tend(struct runner *runner);
int observers_begin(struct runner *runner, struct sgen_error *error);
/* Their names and facts, or NULL if there are none.  @bytes is how much arrived. */
json_t *observers_end(struct runner *runner, double bytes);

/* result.c: complete a direction from the two ends' results; either may be NULL. */
void result_join(json_t *direction, json_t *initiator, json_t *responder,
		 const struct sgen_settings *settings);

#endif
