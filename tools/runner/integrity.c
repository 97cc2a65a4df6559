// SPDX-License-Identifier: GPL-2.0
/* The part of --verify that takes both ends: which payload, and whether all of it came */
#include "core/payload.h"
#include "core/plan.h"
#include "runner.h"

static bool can_be_unique(const struct test *test, const struct flow *flow)
{
	struct sgen_settings settings = flow->settings;
	struct sgen_error unheeded;

	/* The user engine has to copy it. */
	if (settings.zerocopy == SGEN_ZEROCOPY_REQUIRE &&
	    (test->engines[NEAR] != ENGINE_KERNEL || test->engines[FAR] != ENGINE_KERNEL))
		return false;
	settings.payload = SGEN_PAYLOAD_UNIQUE;
	settings.datapath = SGEN_DATAPATH_SOCKET;
	if (settings.checksum == SGEN_CHECKSUM_BAD)
		settings.checksum = SGEN_CHECKSUM_NORMAL;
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

void integrity_choose_payload(struct runner *runner, const struct test *test, struct flow *flow)
{
	bool known = runner->peers[NEAR].knows_unique && runner->peers[FAR].knows_unique;
	struct sgen_settings *settings = &flow->settings;

	if (!settings->verify)
		return;
	if (!flow->payload_given && known && can_be_unique(test, flow))
		settings->payload = SGEN_PAYLOAD_UNIQUE;
	else if (!flow->payload_given)
		warn_once(runner,
			  known ? "these settings do not allow payload unique" :
				  "one end is too old for payload unique",
			  "stale data or a damaged header");
	if (!sgen_protocol_of(settings)->byte_stream && settings->streams > 1 &&
	    settings->size != SGEN_AUTO && settings->size < sgen_keyed_datagram(settings))
		warn_once(runner, "the datagrams are too short to name their stream",
			  "those that were swapped between streams");
}

/* No datagram is longer than @size, and together they fall short of that by a known amount. */
static bool has_all_bytes(const struct flow_result *sender, const struct flow_result *receiver,
			  double size)
{
	double missing = sender->bytes.value - receiver->bytes.value;
	double lost = sender->datagrams.value - receiver->datagrams.value;
	double short_by = sender->datagrams.value * size - sender->bytes.value;

	/* Without a header, copies count too. */
	if (lost <= 0)
		return missing <= 0 && missing >= lost * size;
	return missing <= lost * size && missing >= lost * size - short_by;
}

/* A stale buffer that holds a whole frame is a sound copy, in the place of a new datagram. */
static bool may_be_stale(const struct flow_result *receiver, const struct sgen_settings *settings)
{
	return settings->payload == SGEN_PAYLOAD_UNIQUE && receiver->lost.value &&
	       (receiver->duplicates.value || receiver->late.value);
}

int integrity_check(const struct direction *direction, const struct sgen_settings *settings,
		    struct sgen_error *error)
{
	size_t i;

	if (direction->receiver.bad_checksums_accepted.present &&
	    !direction->receiver.datagrams.value)
		return sgen_fail(error, -ENODATA,
				 "no good datagram arrived, so nothing is known about wrong checksums");
	for (i = 0; settings->verify && i < direction->streams.count; i++) {
		const struct flow_result *sender = &direction->streams.items[i].sender;
		const struct flow_result *receiver = &direction->streams.items[i].receiver;

		if (!sender->present || !receiver->present)
			continue;
		if (sender->stream_key.present && receiver->stream_key.present &&
		    sender->stream_key.value != receiver->stream_key.value)
			return sgen_fail(error, -EBADMSG,
					 "stream %zu received the data of another stream", i);
		if (sender->bytes.value && !receiver->bytes.value)
			return sgen_fail(error, -ENODATA,
					 "nothing of stream %zu arrived intact, so nothing was verified",
					 i);
		if (may_be_stale(receiver, settings))
			return sgen_fail(error, -EBADMSG,
					 "in stream %zu, %llu old datagrams came again and %lld never came: stale buffers, unless the path both duplicates and drops (then use --payload random)",
					 i, (u64)receiver->duplicates.value + receiver->late.value,
					 receiver->lost.value);
		if (has_all_bytes(sender, receiver,
				  settings->sizes.count ? (s64)settings->size : sender->size.value))
			continue;
		if (sgen_protocol_of(settings)->byte_stream)
			return sgen_fail(error, -EBADMSG,
					 "stream %zu sent %lld bytes, but %lld arrived", i,
					 sender->bytes.value, receiver->bytes.value);
		if (settings->sizes.count)
			return sgen_fail(error, -EBADMSG,
					 "datagrams were cut or padded: in stream %zu, %lld bytes were sent and %lld arrived",
					 i, sender->bytes.value, receiver->bytes.value);
		return sgen_fail(error, -EBADMSG,
				 "datagrams were cut or padded: in stream %zu, %lld of %lld bytes each arrived as %lld bytes",
				 i, receiver->datagrams.value, sender->size.value,
				 receiver->bytes.value);
	}
	return 0;
}
