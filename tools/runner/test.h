/* SPDX-License-Identifier: GPL-2.0 */
/* A test is a list of flows that run at the same time between two ends. */
#ifndef SGEN_RUNNER_TEST_H
#define SGEN_RUNNER_TEST_H

#include "agent/agent.h"
#include "host/drop_trace.h"

/* Its header and its checksum, which --frame-size counts */
#define ETHERNET_OVERHEAD 18

#define DEVICE_SETTINGS_MAX 16

enum end {
	NEAR,
	FAR,
	ENDS
};

struct flow {
	const char *name; /* It labels the flow's intervals if the test has several flows. */
	enum end initiator; /* the end that sends, or that requests */
	/* As for the initiator, but `datapath` and those that name things are the near end's. */
	struct sgen_settings settings;
	u64 peer_datapath;
	u64 frame_size; /* If it is not 0, `size` follows from it and the address family. */
	bool payload_given; /* so --verify is not to choose one */
};

struct test {
	struct flow flows[FLOWS_MAX];
	u32 flow_count;
	const char *peer_cpus;
	const char *peer_device;
	const char *device_settings[ENDS][DEVICE_SETTINGS_MAX + 1]; /* NAME=VALUE, until a NULL */
	enum engine_choice engines[ENDS];
	enum drop_tracing tracing;
	u64 warm_up_ns;
	/* If it is not 0, the first flow starts this much later, and the others are its load. */
	u64 load_lead_ns;
	u64 interval_ns;
	size_t intervals_kept; /* in each direction; more are merged */
	struct port_range ports; /* 0 for the remote host's own */
};

#define for_each_flow(flow, test) \
	for (flow = (test)->flows; flow < (test)->flows + (test)->flow_count; flow++)

/* The settings that @end gets for one of the test's flows */
struct sgen_settings flow_settings_at(const struct test *test, const struct flow *flow,
				      enum end end);
/* The least that the test will take, with its warm-up */
double test_expected_ns(const struct test *test);
/* Do the other settings suit the datapaths of that end? */
int check_datapath(const struct test *test, enum end end, struct sgen_error *error);
/* Unless @frame_size is 0, set `size` so that a frame of that family is so long. */
int fit_frame_size(u64 frame_size, struct sgen_settings *settings, bool ipv6,
		   struct sgen_error *error);

#endif
