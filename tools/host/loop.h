/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two cabled ports of this host.  Each is moved to a namespace of its own, so
 * that only the wire joins them.
 */
#ifndef SGEN_HOST_LOOP_H
#define SGEN_HOST_LOOP_H

#include "lib/os.h"

struct loop;

struct loop_names {
	char port[2][128];
};

/* @text is "eth0,eth1". */
int loop_parse(const char *text, struct loop_names *names, struct sgen_error *error);
/* A failure leaves the ports as they were, and returns NULL. */
struct loop *loop_open(const char *ports, struct sgen_error *error);
/* For each end, 0 or 1: a peer that starts an agent there, and its port's name */
const char *loop_peer(const struct loop *loop, int end);
const char *loop_port(const struct loop *loop, int end);
/* Take the calling thread into the first port's namespace, or home again. */
void loop_visit(const struct loop *loop, bool there);
void loop_close(struct loop *loop);

#endif
