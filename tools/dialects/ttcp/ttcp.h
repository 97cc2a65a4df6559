/* SPDX-License-Identifier: GPL-2.0 */
/* One run of ttcp */
#ifndef SGEN_DIALECTS_TTCP_H
#define SGEN_DIALECTS_TTCP_H

#include "dialects/dialect.h"
#include "pipe.h"

struct ttcp {
	struct local_host *local;
	struct sgen_settings settings;
	const char *host;
	const char *name;
	bool transmits;
	bool pattern; /* -s */
	bool verbose;
	bool whole_blocks;
	char unit;
	u64 buffers;
	u64 socket_buffer;
	u64 alignment;
	u64 offset;

	FILE *out;
	struct ttcp_pipe pipe;
	struct meter meter;
	struct rusage before;
	u32 marker_calls;
};

int ttcp_parse(struct ttcp *ttcp, int argc, char **argv, struct sgen_error *error);
void ttcp_print_banner(const struct ttcp *ttcp, const struct sgen_address *address);
void ttcp_report(const struct ttcp *ttcp);

#endif
