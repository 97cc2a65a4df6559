// SPDX-License-Identifier: GPL-2.0
/* --under-load: which options describe the round trips, and which the load beside them */
#include "agent/guard.h"
#include "agent/meter.h"
#include "flags.h"
#include "plan.h"

/* Time for the load to fill the queue */
#define LEAD_NS (2ULL * NSEC_PER_SEC)
/* The round trips take a while to start, and must not outlast the load. */
#define TAIL_NS (2ULL * NSEC_PER_SEC)
#define REQUESTS_PER_SECOND 200
#define REPLY_TIMEOUT_NS (2ULL * NSEC_PER_SEC)

enum owner {
	OF_ROUND_TRIPS,
	OF_LOAD,
	OF_BOTH,
};

static const enum owner owners[SGEN_SETTINGS] = {
	[SGEN_SETTING_streams] = OF_LOAD,  [SGEN_SETTING_congestion] = OF_LOAD,
	[SGEN_SETTING_sndbuf] = OF_LOAD,   [SGEN_SETTING_rcvbuf] = OF_LOAD,
	[SGEN_SETTING_datapath] = OF_LOAD, [SGEN_SETTING_bind] = OF_BOTH,
	[SGEN_SETTING_device] = OF_BOTH,   [SGEN_SETTING_mark] = OF_BOTH,
	[SGEN_SETTING_cpus] = OF_BOTH,	   [SGEN_SETTING_idle_timeout] = OF_BOTH,
};

/* The load keeps to the path of the round trips, and lasts as long as they need it. */
static bool may_differ(const struct command *command, enum sgen_setting_id id)
{
	return takes_setting(command, id) && id != SGEN_SETTING_duration &&
	       id != SGEN_SETTING_bytes && id != SGEN_SETTING_count && id != SGEN_SETTING_file &&
	       id != SGEN_SETTING_bind && id != SGEN_SETTING_device;
}

int load_parse(const struct command *command, const char *text, struct sgen_settings *settings,
	       struct sgen_error *error)
{
	struct human copy = human_format("%s", text);
	char *value = copy.text, *name = strim(strsep(&value, "="));
	unsigned int id;

	if (!value)
		return sgen_fail(error, -EINVAL,
				 "load: '%.60s' is not NAME=VALUE, such as protocol=udp or rate=50M",
				 text);
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (is_called(name, sgen_setting_table[id].name) && may_differ(command, id))
			return sgen_setting_parse(settings, id, value, error) ?: (int)id;
	return sgen_fail(error, -EINVAL,
			 "load: '%.40s' is not a setting that the load can be given", name);
}

/*
 * Requests that wait for each other are rarest while the queue is longest, so they are
 * paced and pipelined.  TCP would add the time of its retransmissions and its own queue.
 */
static void suit_round_trips(struct sgen_settings *settings, const struct options *options)
{
	if (!options->test.protocol_given)
		settings->protocol = SGEN_UDP;
	/* -b is for each stream, and they are left with one. */
	settings->rate = options->stream_rate	?:
				 settings->rate ?:
						  REQUESTS_PER_SECOND | SGEN_RATE_PPS;
	if (!sgen_setting_is_set(settings, SGEN_SETTING_depth))
		settings->depth = SGEN_DEPTH_MAX;
	if (!options->test.reply_timeout_given)
		settings->reply_timeout = REPLY_TIMEOUT_NS;
}

static void add_load(struct test *test, const struct flow *load, const char *name,
		     enum end initiator)
{
	struct flow *flow = &test->flows[test->flow_count++];

	*flow = *load;
	flow->name = name;
	flow->initiator = initiator;
}

void load_add_flows(struct test *test, const struct options *options)
{
	const struct test_options *asked = &options->test;
	struct flow *round_trips = test->flows;
	struct flow load = { .settings = asked->settings, .peer_datapath = asked->peer_datapath };
	struct sgen_error unheeded;
	const char *const *text;
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		if (owners[id] != OF_BOTH)
			sgen_setting_reset(owners[id] == OF_LOAD ? &round_trips->settings :
								   &load.settings,
					   id);
	round_trips->peer_datapath = SGEN_DATAPATH_SOCKET;
	suit_round_trips(&round_trips->settings, options);
	for (text = asked->load; *text; text++)
		load.payload_given |= load_parse(options->command, *text, &load.settings,
						 &unheeded) == SGEN_SETTING_payload;

	test->load_lead_ns = move_out(&test->warm_up_ns) ?: LEAD_NS;
	load.settings.duration = min_t(double,
				       expected_ns(&round_trips->settings) + test->load_lead_ns +
					       TAIL_NS,
				       SGEN_TIME_MAX);
	if (!asked->reverse)
		add_load(test, &load, "load ->", NEAR);
	if (asked->reverse || asked->bidir)
		add_load(test, &load, "load <-", FAR);
}

int check_load(const struct options *options, struct sgen_error *error)
{
	const struct sgen_settings *asked = &options->test.settings;

	if (!options->test.under_load && *options->test.load)
		return sgen_fail(error, -EINVAL, "--load needs --rr --under-load");
	if (!options->test.under_load && !isnan(options->thresholds.max_added_delay_ns))
		return sgen_fail(error, -EINVAL, "--max-added-delay needs --rr --under-load");
	if (!options->test.under_load)
		return 0;
	if (asked->role != SGEN_REQUEST)
		return sgen_fail(error, -EINVAL, "--under-load needs --rr");
	if (asked->reconnect)
		return sgen_fail(error, -EINVAL,
				 "--under-load pipelines its requests, so does not go with --crr");
	if (asked->count != SGEN_NEVER || runs_until_stopped(asked))
		return sgen_fail(error, -EINVAL,
				 "--under-load times its two phases with -t, so takes no -k and no -t 0");
	return 0;
}
