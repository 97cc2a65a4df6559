// SPDX-License-Identifier: GPL-2.0
/* Ethernet flow control */
#include <math.h>

#include "analysis/json_drivers.h"
#include "rules.h"

/* The longest that one pause frame can ask for */
#define PAUSE_BITS (65535.0 * 512)

const char pause_advice[] =
	"turn pause frames off (ethtool -A DEV rx off tx off) to see who is short of buffers";

/* Pauses hold the data up where its sender gets them, or its receiver sends them. */
static bool sends_data(const struct path *path, const struct hop *hop)
{
	return hop->host == path->sender ||
	       (hop->host != path->receiver &&
		amount(hop->counters, "tx_bytes") > amount(hop->counters, "rx_bytes"));
}

double pause_count(const struct path *path, const struct hop *hop)
{
	return driver_count(hop->device, sends_data(path, hop) ? DRIVER_RX_PAUSE_FRAMES :
								 DRIVER_TX_PAUSE_FRAMES);
}

static json_t *judge_pauses(const struct path *path, const struct hop *hop)
{
	enum driver_counter time = sends_data(path, hop) ? DRIVER_RX_PAUSE_US : DRIVER_TX_PAUSE_US;
	double speed = amount(hop->device, "speed_bits_per_second");
	const struct driver *driver = driver_of(hop->device);
	double idle_ns, paused_ns;

	if (!driver || !speed)
		return NULL;
	idle_ns = (1 - path->rate * wire_factor(path, hop) / speed) * path->elapsed_ns;
	if (idle_ns <= 0)
		return NULL;
	if (driver->counters[time][0]) {
		paused_ns = NSEC_PER_USEC * driver_count(hop->device, time);
		if (paused_ns < MOSTLY * idle_ns)
			return NULL;
		return blame("pause-frames", pause_advice, "%s was paused %.0f%% of the time",
			     hop_title(hop).text, 100 * fmin(paused_ns / path->elapsed_ns, 1));
	}
	/* A count says only how long they can have been, so packets must be seen to wait. */
	paused_ns = pause_count(path, hop) * PAUSE_BITS / speed * NSEC_PER_SEC;
	if (paused_ns < idle_ns || share_of_samples(path->sender, "path_limited_ns") < MOSTLY ||
	    share_of_samples(path->sender, "in_device_ns") < SATURATED)
		return NULL;
	return blame("pause-frames", pause_advice,
		     "%s counted %.0f pause frames, enough to explain its idle time, while packets waited in the sender's device",
		     hop_title(hop).text, pause_count(path, hop));
}

json_t *pause_frames(const struct path *path)
{
	const struct hop *hop;
	json_t *limit = NULL;

	if (!path->packing.payload || sender_had_room(path))
		return NULL;
	for (hop = path->hops; !limit && hop < path->hops_end; hop++)
		limit = judge_pauses(path, hop);
	return limit;
}
