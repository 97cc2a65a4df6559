// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/json_drivers.h"
#include "path.h"

#define AMOUNT_MAX 0x1p53

double amount(const json_t *figures, const char *key)
{
	return fmin(fmax(figure(figures, key), 0), AMOUNT_MAX);
}

static void add_host(struct path *path, const char *title, const json_t *figures)
{
	struct host *host = &path->hosts[path->hosts_end++ - path->hosts];
	const json_t *devices, *device;
	size_t i;

	strscpy(host->title, title, sizeof(host->title));
	host->figures = json_is_object(figures) ? figures : NULL;
	host->facts = json_object_get(figures, "facts");
	host->sockets = json_object_get(host->facts, "sockets");
	devices = json_object_get(host->facts, "devices");
	for (i = 0; i < HOST_DEVICES_MAX && (device = json_array_get(devices, i)); i++)
		path->hops[path->hops_end++ - path->hops] = (struct hop){
			host,
			device,
			json_object_get(device, "counters"),
			json_is_true(json_object_get(device, "carrier")),
		};
}

/* An observer's port that is slower than the result was busy with something else. */
static void leave_out_bystanders(struct path *path)
{
	struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->host > path->receiver && !has(hop->device, "upper") &&
		    path->rate > (amount(hop->device, "speed_bits_per_second") ?: INFINITY))
			hop->carrier = false;
}

void path_init(struct path *path, const json_t *direction, const struct sgen_settings *settings)
{
	const json_t *observers = json_object_get(direction, "observers"), *observer, *result;
	size_t i;

	*path = (struct path){ .settings = settings,
			       .direction = direction,
			       .sender = &path->hosts[0],
			       .receiver = &path->hosts[1],
			       .hosts_end = path->hosts,
			       .hops_end = path->hops };
	add_host(path, "the sender", json_object_get(direction, "sender"));
	if (uses_driver(path->sender->figures)) {
		/* Its socket carries only the end markers. */
		path->hosts[0].sockets = NULL;
		path->hops[0].fed_directly = path->hops_end > path->hops;
	}
	add_host(path, "the receiver", json_object_get(direction, "receiver"));
	for (i = 0; i < HOSTS_MAX - 2 && (observer = json_array_get(observers, i)); i++)
		add_host(path, word(observer, "name"), observer);

	result = path->receiver->figures ?: path->sender->figures;
	path->rate = amount(result, "bits_per_second");
	path->bytes = amount(result, has(result, "acked_bytes") ? "acked_bytes" : "bytes");
	path->elapsed_ns = fmax(amount(path->sender->figures, "elapsed_ns"),
				amount(path->receiver->figures, "elapsed_ns"));
	path->streams = fmax(amount(result, "streams"), 1);
	leave_out_bystanders(path);
}

double share_of_run(const struct host *end, const char *key)
{
	double elapsed_ns = amount(end->figures, "elapsed_ns");

	return elapsed_ns ? amount(end->figures, key) / elapsed_ns : 0;
}

/* Samples go on over the end markers, when there is nothing to wait for. */
double share_of_samples(const struct host *host, const char *key)
{
	double span_ns = fmin(amount(host->sockets, "sampled_ns"),
			      amount(host->figures, "elapsed_ns"));

	return span_ns ? fmin(amount(host->sockets, key) / span_ns, 1) : 0;
}

struct human hop_title(const struct hop *hop)
{
	return human_format("%.15s at %s", word(hop->device, "name"), hop->host->title);
}

const json_t *qdisc_at(const struct hop *hop, const char *place)
{
	json_t *qdisc;
	size_t i;

	json_array_foreach(json_object_get(hop->device, "qdiscs"), i, qdisc)
		if (!hop->fed_directly && !strcmp(word(qdisc, "place"), place))
			return qdisc;
	return NULL;
}

double qdisc_count(const json_t *qdisc, const char *key)
{
	return amount(json_object_get(qdisc, "counters"), key);
}

double receive_drops(const struct hop *hop)
{
	/* Drivers differ in which of three counters they use for a full ring, and some use two. */
	double standard = amount(hop->counters, "rx_dropped") +
			  fmax(amount(hop->counters, "rx_missed_errors"),
			       fmax(amount(hop->counters, "rx_fifo_errors"),
				    amount(hop->counters, "rx_over_errors")));

	return fmax(standard, driver_count(hop->device, DRIVER_RING_DROPS)) +
	       driver_count(hop->device, DRIVER_HIDDEN_DROPS) +
	       driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);
}

double wire_errors(const struct hop *hop)
{
	const struct driver *driver = driver_of(hop->device);
	const json_t *counters = hop->counters;
	double oversize = driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);

	if (!hop->carrier)
		return 0;
	return amount(counters, "rx_crc_errors") + amount(counters, "rx_frame_errors") +
	       fmax(amount(counters, "rx_length_errors") - oversize, 0) +
	       amount(counters, "tx_carrier_errors") + amount(counters, "tx_window_errors") +
	       (driver && driver->aborts_are_drops ? 0 : amount(counters, "tx_aborted_errors"));
}
