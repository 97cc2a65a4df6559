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

	/* The test's port, address and device are for reaching the far end. */
	sgen_settings_init(&unbound);
	own.settings = &unbound;
	own.port = -1;
	own.family = AF_UNSPEC;
	own.takes_no_data = true;
	for (; name && *name; name++)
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

int observers_begin(struct runner *runner, struct sgen_error *error)
{
	struct observer *observer = runner->observers;

	for (; observer < runner->observers + runner->observer_count; observer++) {
		if (observer->peer.lost)
			continue;
		json_decref(ask(observer, json_pack("{s:s}", "type", "observe"), "observing"));
		if (observer->peer.lost) {
			*error = observer->failure;
			return error->code;
		}
	}
	return 0;
}

json_t *observers_end(struct runner *runner, double bytes)
{
	json_t *list = runner->observer_count ? json_array() : NULL;
	struct observer *observer = runner->observers;

	for (; observer < runner->observers + runner->observer_count; observer++) {
		json_t *entry = json_pack("{s:o}", "name", text_to_json(observer->peer.name));
		json_t *answer = NULL;

		if (!observer->peer.lost) {
			answer = ask(observer,
				     json_pack("{s:s, s:f}", "type", "tell", "bytes", bytes),
				     "observed");
			if (!answer)
				miss(observer);
		}
		if (answer)
			json_object_set(entry, "facts", json_object_get(answer, "facts"));
		else
			json_object_set_new(entry, "error", text_to_json(observer->failure.text));
		json_decref(answer);
		json_array_append_new(list, entry);
	}
	return list;
}
