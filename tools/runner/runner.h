/* SPDX-License-Identifier: GPL-2.0 */
/* Takes two agents through one test after another */
#ifndef SGEN_RUNNER_H
#define SGEN_RUNNER_H

#include "lib/index.h"
#include "model/run.h"
#include "peer.h"
#include "test.h"

struct observer {
	struct peer peer;
	struct sgen_error failure; /* why it is lost */
};

struct runner {
	struct peer peers[ENDS];
	struct observer observers[OBSERVERS_MAX];
	u32 observer_count;
	struct loop *loop;
	u32 steps_begun; /* of the set-up, which are all to be torn down */
	/* If it is set, it is called with each interval, once both ends have reported it. */
	void (*on_interval)(struct runner *runner, const struct flow *flow,
			    const struct direction *direction, const struct interval *interval);
	/* That may set a bit here for each flow that is to end early, which is then no failure. */
	u32 flows_to_stop;
	u64 allowance_ns; /* for setting up the streams of this test */
	u16 ports[FLOWS_MAX]; /* where the remote host listens for each flow of this test */
	bool noted[ENDS];
	bool told_of_payload;
	struct index told_of_settings; /* what drivers have said of them */
};

/* @runner is zeroed but for its callback, and is to be closed even if this fails. */
int runner_open(struct runner *runner, const struct peer_options *options,
		struct sgen_error *error);
void runner_close(struct runner *runner);
/*
 * A test takes two calls, between which several runners can wait for each other.  The
 * first settles what depends on the peers, which is the size and the payload,
 * changes the devices, and connects the streams.  After any failure, the runner can only be closed.
 */
int runner_prepare(struct runner *runner, struct test *test, struct sgen_error *error);
/* The run is present if its traffic began, even if it then failed or was cut short. */
struct run runner_measure(struct runner *runner, const struct test *test, struct sgen_error *error);

/* under_load.c: make both calls, and twice for a test that has a load. */
struct run runner_attempt(struct runner *runner, struct test *test, struct sgen_error *error);

/* request.c: what to ask of an end.  @listening is the remote host's answer. */
json_t *request_flow(const struct test *test, const struct flow *flow, enum end end);
json_t *request_listen(const struct test *test);
json_t *request_connect(const struct test *test, const struct sgen_address *address,
			const json_t *listening);
json_t *request_observe(const struct test *test, const struct sgen_address *address,
			const u16 *ports);

/* integrity.c */
void integrity_choose_payload(struct runner *runner, const struct test *test, struct flow *flow);
/* For a direction whose ends have both finished, and have found no damage of their own */
int integrity_check(const struct direction *direction, const struct sgen_settings *settings,
		    struct sgen_error *error);

/* observer.c */
int observers_open(struct runner *runner, const struct peer_options *options,
		   struct sgen_error *error);
void observers_close(struct runner *runner);
/* Keep their channels alive; call it again by the time that it returns. */
u64 observers_tend(struct runner *runner);
int observers_begin(struct runner *runner, const struct test *test, struct sgen_error *error);
/* The list is absent if there are no observers.  @bytes is how much arrived. */
struct observation_list observers_end(struct runner *runner, double bytes);

#endif
