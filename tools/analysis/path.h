/* SPDX-License-Identifier: GPL-2.0 */
/* A direction, laid out for judging */
#ifndef SGEN_ANALYSIS_PATH_H
#define SGEN_ANALYSIS_PATH_H

#include "lib/human.h"
#include "model/datapath.h"

#define HOSTS_MAX 8
#define HOST_DEVICES_MAX 32
#define ETHERNET_HEADER 14
/* Of the time */
#define SATURATED 0.88

/* One end, or an observer.  Its figures and its facts may be NULL. */
struct host {
	char title[48];
	const json_t *figures;
	const json_t *facts;
	const json_t *sockets;
};

/* A device on the path */
struct hop {
	const struct host *host;
	const json_t *device;
	const json_t *counters;
	bool carrier;
	bool fed_directly; /* by a driver sender, past its qdiscs */
};

/* How a datagram, or a full TCP segment, becomes IP packets */
struct packing {
	double payload; /* 0 if it is not known */
	double packets;
	double full_bytes; /* of each packet but the last */
	double last_bytes;
};

struct path {
	const struct sgen_settings *settings;
	const json_t *direction;
	struct host hosts[HOSTS_MAX];
	const struct host *sender;
	const struct host *receiver;
	const struct host *hosts_end;
	struct hop hops[HOSTS_MAX * HOST_DEVICES_MAX];
	const struct hop *hops_end;

	/* The receiver's, or without one the sender's */
	double rate;
	double bytes;
	double streams;

	double elapsed_ns; /* the longer of the two ends' */
	struct packing packing;
	double line_rate; /* 0 if it is not known */
	const struct hop *narrowest;
};

/* scene.c */
void path_init(struct path *path, const json_t *direction, const struct sgen_settings *settings);
/* A figure that cannot be negative, and that a double holds exactly; 0 if it is absent */
double amount(const json_t *figures, const char *key);
/* A figure in nanoseconds, as a share of the time that the end's traffic took */
double share_of_run(const struct host *end, const char *key);
/* The same for what the site's sockets were seen to do */
double share_of_samples(const struct host *host, const char *key);
/* "eth0 at the sender" */
struct human hop_title(const struct hop *hop);
/* The qdisc at that place, "root" or "ingress"; or NULL */
const json_t *qdisc_at(const struct hop *hop, const char *place);
double qdisc_count(const json_t *qdisc, const char *key);
/* What the device's receiving side had no room for, or found too long */
double receive_drops(const struct hop *hop);
/* Frames that were damaged on the wire, or could not be put on it */
double wire_errors(const struct hop *hop);

/* cpus.c.  @cpu is one of the site's `cpus`, and @key is one of its times. */
double cpu_share(const struct path *path, const struct host *host, const json_t *cpu,
		 const char *key);
/* Busy, or taken by a hypervisor */
double cpu_load(const struct path *path, const struct host *host, const json_t *cpu);
/* Of those that ran the end's workers; NULL if it does not tell which did */
const json_t *busiest_worker_cpu(const struct path *path, const struct host *end);
bool worker_cpu_was_saturated(const struct path *path, const struct host *end);
/* One that ran a worker or took the interrupts of the site's devices; or NULL */
const json_t *saturated_softirq_cpu(const struct path *path, const struct host *host);

/* ceiling.c */
void find_line_rate(struct path *path);
/* The bytes of Ethernet, gaps and all, that a byte of payload takes there */
double wire_factor(const struct path *path, const struct hop *hop);

/* losses.c; NULL unless a receiver has counted lost datagrams */
json_t *place_losses(const struct path *path);

#endif
