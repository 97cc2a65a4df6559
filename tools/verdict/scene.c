// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "probe/drivers.h"
#include "scene.h"

#define AMOUNT_MAX 0x1p53

double amount(const json_t *figures, const char *key)
{
	return fmin(fmax(figure(figures, key), 0), AMOUNT_MAX);
}

static void add_site(struct scene *scene, const char *title, const json_t *figures)
{
	struct site *site = &scene->sites[scene->sites_end++ - scene->sites];
	const json_t *devices, *device;
	size_t i;

	strscpy(site->title, title, sizeof(site->title));
	site->figures = json_is_object(figures) ? figures : NULL;
	site->facts = json_object_get(figures, "facts");
	site->sockets = json_object_get(site->facts, "sockets");
	devices = json_object_get(site->facts, "devices");
	for (i = 0; i < SITE_DEVICES_MAX && (device = json_array_get(devices, i)); i++)
		scene->hops[scene->hops_end++ - scene->hops] = (struct hop){
			site,
			device,
			json_object_get(device, "counters"),
			json_is_true(json_object_get(device, "carrier")),
		};
}

/* An observer's port that is slower than the result was busy with something else. */
static void leave_out_bystanders(struct scene *scene)
{
	struct hop *hop;

	for (hop = scene->hops; hop < scene->hops_end; hop++)
		if (hop->site > scene->receiver && !has(hop->device, "upper") &&
		    scene->rate > (amount(hop->device, "speed_bits_per_second") ?: INFINITY))
			hop->carrier = false;
}

void scene_init(struct scene *scene, const json_t *direction, const struct sgen_settings *settings)
{
	const json_t *observers = json_object_get(direction, "observers"), *observer, *result;
	size_t i;

	*scene = (struct scene){ .settings = settings,
				 .direction = direction,
				 .sender = &scene->sites[0],
				 .receiver = &scene->sites[1],
				 .sites_end = scene->sites,
				 .hops_end = scene->hops };
	add_site(scene, "the sender", json_object_get(direction, "sender"));
	if (uses_driver(scene->sender->figures)) {
		/* Its socket carries only the end markers. */
		scene->sites[0].sockets = NULL;
		scene->hops[0].fed_directly = scene->hops_end > scene->hops;
	}
	add_site(scene, "the receiver", json_object_get(direction, "receiver"));
	for (i = 0; i < SITES_MAX - 2 && (observer = json_array_get(observers, i)); i++)
		add_site(scene, word(observer, "name"), observer);

	result = scene->receiver->figures ?: scene->sender->figures;
	scene->rate = amount(result, "bits_per_second");
	scene->bytes = amount(result, has(result, "acked_bytes") ? "acked_bytes" : "bytes");
	scene->elapsed_ns = fmax(amount(scene->sender->figures, "elapsed_ns"),
				 amount(scene->receiver->figures, "elapsed_ns"));
	scene->streams = fmax(amount(result, "streams"), 1);
	leave_out_bystanders(scene);
}

double share_of_run(const struct site *end, const char *key)
{
	double elapsed_ns = amount(end->figures, "elapsed_ns");

	return elapsed_ns ? amount(end->figures, key) / elapsed_ns : 0;
}

/* Samples go on over the end markers, when there is nothing to wait for. */
double share_of_samples(const struct site *site, const char *key)
{
	double span_ns = fmin(amount(site->sockets, "sampled_ns"),
			      amount(site->figures, "elapsed_ns"));

	return span_ns ? fmin(amount(site->sockets, key) / span_ns, 1) : 0;
}

struct human hop_title(const struct hop *hop)
{
	return human_format("%.15s at %s", word(hop->device, "name"), hop->site->title);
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
