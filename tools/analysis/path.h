/* SPDX-License-Identifier: GPL-2.0 */
/* A direction's hosts and devices, laid out for the rules that find its bottleneck */
#ifndef SGEN_ANALYSIS_PATH_H
#define SGEN_ANALYSIS_PATH_H

#include "datapath.h"
#include "lib/human.h"

#define HOSTS_MAX 8
#define HOST_DEVICES_MAX 32
#define ETHERNET_HEADER 14
/* As a share of the time */
#define SATURATED 0.88

/* A number that is not negative and that a double holds exactly; 0 if it is absent */
#define amount(number) fmin(fmax((number).value, 0), 0x1p53)

/* One end, or an observer.  What is not known of it is absent, and never NULL. */
struct host {
	char title[48];
	const struct flow_result *result;
	const struct host_snapshot *snapshot;
	const struct socket_samples *sockets;
};

/* A device on the path */
struct hop {
	const struct host *host;
	const struct device *device;
	const struct link_counters *counters;
	bool lowest; /* It carried the traffic, and has no device below it. */
	bool fed_directly; /* by a driver sender, past its qdiscs */
};

/* How a datagram, or a full TCP segment, becomes IP packets; on average, if sizes differ */
struct packing {
	double payload; /* 0 if it is not known */
	double packets;
	double full_bytes; /* of each packet but the last */
	double last_bytes;
	double longest; /* with several sizes, the longest packet of all; else 0 */
};

struct path {
	const struct sgen_settings *settings;
	const struct sgen_protocol *protocol;
	const struct direction *direction;
	struct host hosts[HOSTS_MAX];
	const struct host *sender;
	const struct host *receiver;
	const struct host *hosts_end;
	struct hop hops[HOSTS_MAX * HOST_DEVICES_MAX];
	const struct hop *hops_end;

	/* These are the receiver's, or without one the sender's. */
	double rate;
	double bytes;
	double streams;

	double elapsed_ns; /* the longer of the two ends' */
	struct packing packing;
	double line_rate; /* as goodput; 0 if it is not known */
	const struct hop *narrowest;
};

/* path.c */
void path_init(struct path *path, const struct direction *direction,
	       const struct sgen_settings *settings);
/* A time in the end's result, as a share of the time that its traffic took */
#define share_of_run(end, time) time_in_run(end, amount((end)->result->time))
double time_in_run(const struct host *end, double ns);
/* The same for a time in the samples of its sockets */
#define share_of_samples(end, time) time_in_samples(end, amount((end)->sockets->time))
double time_in_samples(const struct host *end, double ns);
/* "eth0 at the sender" */
struct human hop_title(const struct hop *hop);
/* The qdisc at "root" or at "ingress", which may be absent */
const struct qdisc *qdisc_at(const struct hop *hop, const char *place);
/* The packets that the device's receive side had no room for, or found too long */
double receive_drops(const struct hop *hop);
/* Frames that were damaged on the wire, or could not be put on it */
double wire_errors(const struct hop *hop);

/* cpus.c.  @cpu is one of the host's CPUs, and these two give 0 for NULL. */
double softirq_load(const struct path *path, const struct host *host, const struct cpu_times *cpu);
/* The share of the time that it was busy, or was taken by a hypervisor */
double cpu_load(const struct path *path, const struct host *host, const struct cpu_times *cpu);
/* Of the CPUs that ran the end's workers; NULL if it does not say which did */
const struct cpu_times *busiest_worker_cpu(const struct path *path, const struct host *end);
bool worker_cpu_was_saturated(const struct path *path, const struct host *end);
/* One that ran a worker or took the interrupts of the host's devices; or NULL */
const struct cpu_times *saturated_softirq_cpu(const struct path *path, const struct host *host);

/* line_rate.c */
void find_line_rate(struct path *path);
/* The bytes of Ethernet, gaps included, that a byte of payload takes at @hop */
double wire_factor(const struct path *path, const struct hop *hop);

/* drops.c.  The result is absent unless a receiver has counted lost datagrams. */
struct drops account_for_drops(const struct path *path);

#endif
