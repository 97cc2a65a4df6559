/* SPDX-License-Identifier: GPL-2.0 */
/* lmbench 3's lat_tcp, lat_udp and bw_tcp */
#ifndef SGEN_DIALECTS_LMBENCH_H
#define SGEN_DIALECTS_LMBENCH_H

#include "dialects/dialect.h"

enum lmbench_kind {
	LAT_TCP,
	LAT_UDP,
	BW_TCP,
};

struct lmbench {
	enum lmbench_kind kind;
	u16 port;
	const struct local_host *local;
	struct sgen_settings settings;
	const char *host;
	u64 warm_up_ns;
	u64 repetitions;
	u64 repetition_ns;
	u64 least_bytes; /* in a repetition of bw_tcp, for each stream */
};

/* The original means 31238, but forgets to undo a negation. */
#define LAT_UDP_PORT 34298
/* lat_udp's, at the start of each datagram */
#define LMBENCH_COUNTER 4

/* Once it listens, it goes into the background. */
int lmbench_serve(const struct lmbench *bench, struct sgen_error *error);
int lmbench_measure(struct lmbench *bench, struct sgen_error *error);
int lmbench_shut_down(struct lmbench *bench, struct sgen_error *error);

#endif
