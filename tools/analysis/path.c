// SPDX-License-Identifier: GPL-2.0
#include "host/drivers.h"
#include "path.h"

static const struct flow_result no_result;

static void add_host(struct path *path, const char *title, const struct flow_result *result,
		     const struct host_snapshot *snapshot)
{
	struct host *host = &path->hosts[path->hosts_end++ - path->hosts];
	size_t i;

	*host = (struct host){ "", result, snapshot, &snapshot->sockets };
	strscpy(host->title, title, sizeof(host->title));
	for (i = 0; i < min_t(size_t, snapshot->devices.count, HOST_DEVICES_MAX); i++) {
		const struct device *device = &snapshot->devices.items[i];

		path->hops[path->hops_end++ - path->hops] = (struct hop){ host, device,
									  &device->counters,
									  device->lowest.value };
	}
}

/* An observer's port that is slower than the result was busy with something else. */
static void leave_out_bystanders(struct path *path)
{
	struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->host > path->receiver && !hop->device->upper.chars &&
		    path->rate > (amount(hop->device->speed_bits_per_second) ?: INFINITY))
			hop->lowest = false;
}

void path_init(struct path *path, const struct direction *direction,
	       const struct sgen_settings *settings)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;
	const struct flow_result *result = receiver->present ? receiver : sender;
	const struct observation *observer;

	*path = (struct path){
		.settings = settings,
		.protocol = sgen_protocol_of(settings),
		.direction = direction,
		.sender = &path->hosts[0],
		.receiver = &path->hosts[1],
		.hosts_end = path->hosts,
		.hops_end = path->hops,
		.rate = amount(result->bits_per_second),
		.bytes = amount(result->acked_bytes.present ? result->acked_bytes : result->bytes),
		.streams = fmax(amount(result->streams), 1),
		.elapsed_ns = fmax(amount(sender->elapsed_ns), amount(receiver->elapsed_ns)),
	};
	add_host(path, "the sender", sender, &sender->host);
	if (uses_driver(sender)) {
		/* Its socket carries only the end markers. */
		path->hosts[0].sockets = &no_result.host.sockets;
		path->hops[0].fed_directly = path->hops_end > path->hops;
	}
	add_host(path, "the receiver", receiver, &receiver->host);
	for_each_item(observer, &direction->observers)
		if (path->hosts_end < path->hosts + HOSTS_MAX)
			add_host(path, text_of(observer->name), &no_result, &observer->host);
	leave_out_bystanders(path);
}

double time_in_run(const struct host *end, double ns)
{
	double elapsed_ns = amount(end->result->elapsed_ns);

	return elapsed_ns ? ns / elapsed_ns : 0;
}

/* Samples go on over the end markers, when there is nothing to wait for. */
double time_in_samples(const struct host *end, double ns)
{
	double span_ns = fmin(amount(end->sockets->sampled_ns), amount(end->result->elapsed_ns));

	return span_ns ? fmin(ns / span_ns, 1) : 0;
}

struct human hop_title(const struct hop *hop)
{
	return human_format("%.15s at %s", text_of(hop->device->name), hop->host->title);
}

const struct qdisc *qdisc_at(const struct hop *hop, const char *place)
{
	static const struct qdisc none;
	const struct qdisc *qdisc;

	for_each_item(qdisc, &hop->device->qdiscs)
		if (!hop->fed_directly && text_is(qdisc->place, place))
			return qdisc;
	return &none;
}

double receive_drops(const struct hop *hop)
{
	/* Drivers differ in which of three counters they use for a full ring, and some use two. */
	double standard = amount(hop->counters->rx_dropped) +
			  fmax(amount(hop->counters->rx_missed_errors),
			       fmax(amount(hop->counters->rx_fifo_errors),
				    amount(hop->counters->rx_over_errors)));

	return fmax(standard, driver_count(hop->device, DRIVER_RING_DROPS)) +
	       driver_count(hop->device, DRIVER_HIDDEN_DROPS) +
	       driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);
}

double wire_errors(const struct hop *hop)
{
	const struct driver *driver = driver_of(hop->device);
	const struct link_counters *counters = hop->counters;
	double oversize = driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);

	if (!hop->lowest)
		return 0;
	return amount(counters->rx_crc_errors) + amount(counters->rx_frame_errors) +
	       fmax(amount(counters->rx_length_errors) - oversize, 0) +
	       amount(counters->tx_carrier_errors) + amount(counters->tx_window_errors) +
	       (driver && driver->aborts_are_drops ? 0 : amount(counters->tx_aborted_errors));
}
