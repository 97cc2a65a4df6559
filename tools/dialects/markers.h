/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Other tools begin and end a UDP run with datagrams of their own.  Those reach
 * the tool and not the engine: a second socket shares the port, and a classic BPF
 * program picks between the two.
 */
#ifndef SGEN_DIALECTS_MARKERS_H
#define SGEN_DIALECTS_MARKERS_H

#include <linux/filter.h>

#include "dialect.h"

/* ttcp's and nttcp's are told by their length: this, or less. */
#define MARKER_SIZE 4

struct diversion {
	int markers;
	int data; /* a duplicate of the engine's socket */
};

#define NO_DIVERSION ((struct diversion){ -1, -1 })

/* @program sees the UDP payload of the bound socket @fd, and returns 1 for a marker. */
int diversion_open(struct diversion *diversion, int fd, const struct sock_fprog *program,
		   struct sgen_error *error);
/* A marker overtakes the data that is still in the socket, so wait for the engine to read it. */
void diversion_settle(const struct diversion *diversion);
/* Have both sockets drop what comes from any other host. */
int diversion_keep_to(const struct diversion *diversion, const struct sgen_address *host,
		      struct sgen_error *error);
void diversion_close(struct diversion *diversion);

/* Start a sink on an unconnected socket, and keep the short markers from it. */
int markers_expect(const struct local_host *local, struct diversion *diversion, struct meter *meter,
		   const struct sgen_settings *settings, struct sockets *sockets,
		   struct sgen_error *error);
/* Follow that sink to its end marker.  Something must have come by @deadline_ns. */
int markers_follow(const struct diversion *diversion, struct meter *meter, u64 deadline_ns,
		   struct sgen_error *error);
/* The gap doubles.  There are no more once the receiver is known to have gone. */
void markers_send(int fd, u32 count, u64 gap_ns);

#endif
