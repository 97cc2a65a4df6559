/* SPDX-License-Identifier: GPL-2.0 */
/* Counts this network namespace's drops by the kernel's reason, the test's apart from others' */
#ifndef SGEN_HOST_DROP_TRACE_H
#define SGEN_HOST_DROP_TRACE_H

#include "bpf/drop_counter.h"
#include "core/address.h"
#include "model/host_snapshot.h"

enum drop_tracing {
	TRACE_AUTO, /* not over loopback, and only until a flood of drops */
	TRACE_ALL,
	TRACE_OFF,
};

int drop_tracing_parse(const char *text, enum drop_tracing *tracing, struct sgen_error *error);
const char *drop_tracing_name(enum drop_tracing tracing);

/* The test's packets pass between a near port and a far one.  An empty set means any port. */
struct traced_traffic {
	int protocol;
	struct port_set near;
	struct port_set far;
	/* An end owns the near ports.  An observer owns none, and knows where the far ones are. */
	const struct sgen_address *far_address;
	/* Where the route to the peer leads; "" if that is not known */
	const char *device;
	bool has_begun;
};

static inline void port_set_add(struct port_set *set, u16 port)
{
	set->bits[port / 8] |= BIT(port % 8);
}

struct drop_trace;

/* This never fails: what cannot be traced is told by drop_trace_finish(). */
struct drop_trace *drop_trace_start(enum drop_tracing tracing,
				    const struct traced_traffic *traffic);
/* Stop, and add the result to a snapshot that is otherwise complete.  @trace may be NULL. */
void drop_trace_finish(struct drop_trace *trace, struct host_snapshot *host);
void drop_trace_free(struct drop_trace *trace);

#endif
