/* SPDX-License-Identifier: GPL-2.0 */
/* A direction, laid out for judging */
#ifndef SGEN_VERDICT_SCENE_H
#define SGEN_VERDICT_SCENE_H

#include "output/datapath.h"
#include "output/human.h"

#define SITES_MAX 8
#define SITE_DEVICES_MAX 32
#define ETHERNET_HEADER 14
/* Of the time */
#define SATURATED 0.88

/* One end, or an observer.  Its figures and its facts may be NULL. */
struct site {
	char title[48];
	const json_t *figures;
	const json_t *facts;
	const json_t *sockets;
};

/* A device on the path */
struct hop {
	const struct site *site;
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

struct scene {
	const struct sgen_settings *settings;
	const json_t *direction;
	struct site sites[SITES_MAX];
	const struct site *sender;
	const struct site *receiver;
	const struct site *sites_end;
	struct hop hops[SITES_MAX * SITE_DEVICES_MAX];
	const struct hop *hops_end;

	/* The receiver's, or without one the sender's */
	double rate;
	double bytes;
	double streams;

	double elapsed_ns; /* the longer of the two ends' */
	struct packing packing;
	double ceiling; /* 0 if it is not known */
	const struct hop *narrowest;
};

/* scene.c */
void scene_init(struct scene *scene, const json_t *direction, const struct sgen_settings *settings);
/* A figure that cannot be negative, and that a double holds exactly; 0 if it is absent */
double amount(const json_t *figures, const char *key);
/* A figure in nanoseconds, as a share of the time that the end's traffic took */
double share_of_run(const struct site *end, const char *key);
/* The same for what the site's sockets were seen to do */
double share_of_samples(const struct site *site, const char *key);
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
double cpu_share(const struct scene *scene, const struct site *site, const json_t *cpu,
		 const char *key);
/* Busy, or taken by a hypervisor */
double cpu_load(const struct scene *scene, const struct site *site, const json_t *cpu);
/* Of those that ran the end's workers; NULL if it does not tell which did */
const json_t *busiest_worker_cpu(const struct scene *scene, const struct site *end);
bool worker_cpu_was_saturated(const struct scene *scene, const struct site *end);
/* One that ran a worker or took the interrupts of the site's devices; or NULL */
const json_t *saturated_softirq_cpu(const struct scene *scene, const struct site *site);

/* ceiling.c */
void find_ceiling(struct scene *scene);
/* The bytes of Ethernet, gaps and all, that a byte of payload takes there */
double wire_factor(const struct scene *scene, const struct hop *hop);

/* losses.c; NULL unless a receiver has counted lost datagrams */
json_t *place_losses(const struct scene *scene);

#endif
