// SPDX-License-Identifier: GPL-2.0
/* Peers on the path, which take no part in a test but tell what their counters did */
#include "lib/human.h"
#include "model/json.h"
#include "runner.h"

#define ANSWER_PATIENCE_NS (5ULL * NSEC_PER_SEC)

int observers_open(struct runner *runner, const struct peer_options *options,
		   struct sgen_error *error)
{
	struct peer_options own = *options;
	const char *const *name = options->observers;
	struct sgen_settings unbound;

	/* The test's port, address and device are for reaching the remote host. */
	sgen_settings_init(&unbound);
	own.settings = &unbound;
	own.port = -1;
	own.family = AF_UNSPEC;
	own.takes_no_data = true;
	for (; *name; name++)
		if (peer_open(&runner->observers[runner->observer_count++].peer, *name, &own,
			      error))
			return error->code;
	return 0;
}

void observers_close(struct runner *runner)
{
	while (runner->observer_count)
		peer_close(&runner->observers[--runner->observer_count].peer);
}

/* The test goes on without it. */
static void miss(const struct observer *observer)
{
	warn("an observer is gone: %s", human_name(observer->failure.text).text);
}

u64 observers_tend(struct runner *runner)
{
	struct observer *observer = runner->observers;
	u64 due = SGEN_NEVER;
	json_t *message;
	int waiting;

	for (; observer < runner->observers + runner->observer_count; observer++) {
		struct peer *peer = &observer->peer;

		if (peer->lost)
			continue;
		waiting = channel_tend(&peer->channel, &observer->failure);
		if (!waiting) {
			due = min(due, channel_due(&peer->channel));
			continue;
		}
		message = channel_take(&peer->channel);
		if (message)
			peer_fail_for(peer, message, &observer->failure);
		else
			peer_fail(peer, &observer->failure, &observer->failure);
		json_decref(message);
		miss(observer);
	}
	return due;
}

static json_t *ask(struct observer *observer, json_t *request, const char *answer)
{
	channel_send(&observer->peer.channel, request, &observer->failure);
	return peer_expect(&observer->peer, answer, ANSWER_PATIENCE_NS, &observer->failure);
}

int observers_begin(struct runner *runner, const struct test *test, struct sgen_error *error)
{
	struct observer *observer = runner->observers;

	for (; observer < runner->observers + runner->observer_count; observer++) {
		if (observer->peer.lost)
			continue;
		json_decref(ask(observer,
				request_observe(test, &runner->peers[FAR].address, runner->ports),
				"observing"));
		if (observer->peer.lost) {
			*error = observer->failure;
			return error->code;
		}
	}
	return 0;
}

static void hear_observation(struct observer *observer, double bytes,
			     struct observation *observation)
{
	struct sgen_error unheeded;
	json_t *answer = NULL;

	observation->name = text_mended(observer->peer.name);
	if (!observer->peer.lost) {
		answer = ask(observer, json_pack("{s:s, s:f}", "type", "tell", "bytes", bytes),
			     "observed");
		if (!answer)
			miss(observer);
	}
	if (answer)
		host_snapshot_decode(&observation->host, json_object_get(answer, "facts"),
				     &unheeded);
	else
		observation->error = text_mended(observer->failure.text);
	json_decref(answer);
}

struct observation_list observers_end(struct runner *runner, double bytes)
{
	struct observation_list list = {};
	u32 i;

	for (i = 0; i < runner->observer_count; i++)
		hear_observation(&runner->observers[i], bytes, observation_list_append(&list));
	return list;
}
