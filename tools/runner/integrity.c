// SPDX-License-Identifier: GPL-2.0
/* The part of --verify that takes both ends: which payload, and whether all of it came */
#include "core/payload.h"
#include "core/plan.h"
#include "model/json.h"
#include "runner.h"

static bool can_be_unique(const struct test *test)
{
	struct sgen_settings settings = test->settings;
	struct sgen_error unheeded;

	/* The user engine has to copy it. */
	if (settings.zerocopy == SGEN_ZEROCOPY_REQUIRE &&
	    (test->engines[NEAR] != ENGINE_KERNEL || test->engines[FAR] != ENGINE_KERNEL))
		return false;
	settings.payload = SGEN_PAYLOAD_UNIQUE;
	settings.datapath = SGEN_DATAPATH_SOCKET;
	settings.bind = (struct sgen_address){};
	settings.connect = (struct sgen_address){ .family = SGEN_FAMILY_IPV6, .port = 1 };
	return !sgen_settings_check(&settings, false, &unheeded);
}

static void warn_once(struct runner *runner, const char *reason, const char *blind_spot)
{
	if (!runner->told_of_payload)
		warn("%s, so --verify cannot find %s", reason, blind_spot);
	runner->told_of_payload = true;
}

void integrity_choose_payload(struct runner *runner, struct test *test)
{
	bool known = runner->peers[NEAR].knows_unique && runner->peers[FAR].knows_unique;
	struct sgen_settings *settings = &test->settings;

	if (!settings->verify)
		return;
	if (!test->payload_given && known && can_be_unique(test))
		settings->payload = SGEN_PAYLOAD_UNIQUE;
	else if (!test->payload_given)
		warn_once(runner,
			  known ? "these settings do not allow payload unique" :
				  "one end is too old for payload unique",
			  "stale data or a damaged header");
	if (settings->protocol != SGEN_TCP && settings->streams > 1 &&
	    settings->size != SGEN_AUTO && settings->size < sgen_keyed_datagram(settings))
		warn_once(runner, "the datagrams are too short to name their stream",
			  "those that were swapped between streams");
}

/* Only a stream's last two datagrams can be shorter than its size. */
static bool has_all_bytes(const json_t *sender, const json_t *receiver)
{
	double missing = figure(sender, "bytes") - figure(receiver, "bytes");
	double lost = figure(sender, "datagrams") - figure(receiver, "datagrams");
	double size = figure(sender, "size");
	double short_by = figure(sender, "datagrams") * size - figure(sender, "bytes");

	/* Without a header, copies count too. */
	if (lost <= 0)
		return missing <= 0 && missing >= lost * size;
	return missing <= lost * size && missing >= lost * size - short_by;
}

/* A stale buffer that holds a whole frame is a sound copy, in the place of a new datagram. */
static bool may_be_stale(const json_t *receiver, const struct sgen_settings *settings)
{
	return settings->payload == SGEN_PAYLOAD_UNIQUE && figure(receiver, "lost") &&
	       (figure(receiver, "duplicates") || figure(receiver, "late"));
}

int integrity_check(const json_t *direction, const struct sgen_settings *settings,
		    struct sgen_error *error)
{
	const json_t *sender, *receiver, *stream;
	size_t i;

	json_array_foreach(json_object_get(direction, "streams"), i, stream) {
		sender = json_object_get(stream, "sender");
		receiver = json_object_get(stream, "receiver");
		if (!settings->verify || !sender || !receiver)
			continue;
		if (has(sender, "stream_key") && has(receiver, "stream_key") &&
		    exact(sender, "stream_key") != exact(receiver, "stream_key"))
			return sgen_fail(error, -EBADMSG,
					 "stream %zu received the data of another stream", i);
		if (figure(sender, "bytes") && !figure(receiver, "bytes"))
			return sgen_fail(error, -ENODATA,
					 "nothing of stream %zu arrived intact, so nothing was verified",
					 i);
		if (may_be_stale(receiver, settings))
			return sgen_fail(error, -EBADMSG,
					 "in stream %zu, %lld old datagrams came again and %lld never came: stale buffers, unless the path both duplicates and drops (then use --payload random)",
					 i, exact(receiver, "duplicates") + exact(receiver, "late"),
					 exact(receiver, "lost"));
		if (has_all_bytes(sender, receiver))
			continue;
		if (settings->protocol == SGEN_TCP)
			return sgen_fail(error, -EBADMSG,
					 "stream %zu sent %lld bytes, but %lld arrived", i,
					 exact(sender, "bytes"), exact(receiver, "bytes"));
		return sgen_fail(error, -EBADMSG,
				 "datagrams were cut or padded: in stream %zu, %lld of %lld bytes each arrived as %lld bytes",
				 i, exact(receiver, "datagrams"), exact(sender, "size"),
				 exact(receiver, "bytes"));
	}
	return 0;
}
