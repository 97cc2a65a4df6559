/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's drop reasons mean */
#ifndef SGEN_ANALYSIS_REASONS_H
#define SGEN_ANALYSIS_REASONS_H

#include "lib/human.h"
#include "model/run.h"

enum reason_place {
	IN_STACK,
	IN_QUEUE,
	IN_DEVICE,
	IN_SOCKET,
	IN_REASSEMBLY, /* which mostly follows the loss of another fragment, elsewhere */
	NOT_A_LOSS, /* a copy, or what came after the end */
};

struct reason_traits {
	const char *prefix;
	enum reason_place place;
	bool filter; /* A rule asked for the drop. */
	const char *advice; /* NULL if the place says enough */
};

const struct reason_traits *reason_traits(const char *name);

/* The test's packets that one host dropped for one reason */
struct named_drop {
	const char *name;
	s64 packets;
	const char *host; /* "the sender", "the receiver", or an observer's name */
	const struct host_snapshot *snapshot;
};

typedef void drop_visitor(const struct named_drop *drop, void *context);

/* In the order of the path, and without the reasons that are no loss */
void visit_drops(const struct direction *direction, drop_visitor *visit, void *context);
/* "NETFILTER_DROP at the receiver" */
struct human drop_title(const struct named_drop *drop);

#endif
