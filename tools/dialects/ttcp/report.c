// SPDX-License-Identifier: GPL-2.0
/* ttcp's lines, before and after a run */
#include "ttcp.h"

#define LEAST_SECONDS 0.000001

void ttcp_print_banner(const struct ttcp *ttcp, const struct sgen_address *address)
{
	const struct sgen_settings *settings = &ttcp->settings;
	bool dccp = settings->protocol == SGEN_DCCP;

	fprintf(ttcp->out, "%s: buflen=%llu, nbuf=%llu, align=%llu/%s%llu, port=%u", ttcp->name,
		settings->size, ttcp->buffers, ttcp->alignment, dccp ? "+" : "", ttcp->offset,
		address->port);
	if (ttcp->socket_buffer)
		fprintf(ttcp->out, ", sockbufsize=%llu", ttcp->socket_buffer);
	fprintf(ttcp->out, "  %s", sgen_protocol_name(settings->protocol));
	if (dccp)
		fputs(address->family == SGEN_FAMILY_IPV6 ? "(inet6)" : "(inet)", ttcp->out);
	if (ttcp->host)
		fprintf(ttcp->out, "  -> %s", ttcp->host);
	fputc('\n', ttcp->out);
	fflush(ttcp->out);

	fprintf(stderr, "%s: socket\n", ttcp->name);
	if (ttcp->socket_buffer)
		fprintf(stderr, "%s: %s\n", ttcp->name, ttcp->transmits ? "sndbuf" : "rcvbuf");
	if (settings->nodelay)
		fprintf(stderr, "%s: nodelay\n", ttcp->name);
	if (ttcp->transmits && sgen_protocol_of(settings)->connects)
		fprintf(stderr, "%s: connect\n", ttcp->name);
}

/* All its units are powers of 1024, those of bits too. */
static struct human in_unit(const struct ttcp *ttcp, double bytes)
{
	const char *prefixes = "KMG", *prefix = strchr(prefixes, toupper(ttcp->unit));
	bool bits = islower(ttcp->unit);

	return human_format("%.2f %c%s",
			    bytes * (bits ? 8 : 1) / (1024 << 10 * (prefix - prefixes)), *prefix,
			    bits ? "bit" : "B");
}

static void print_resources(const struct ttcp *ttcp, struct cpu_time cpu, double real)
{
	const struct rusage *before = &ttcp->before;
	unsigned int seconds = real;
	struct rusage now;

	getrusage(RUSAGE_SELF, &now);
	fprintf(ttcp->out, "%s: %.1fuser %.1fsys ", ttcp->name, cpu.user, cpu.system);
	if (seconds >= 3600)
		fprintf(ttcp->out, "%u:%02u", seconds / 3600, seconds / 60 % 60);
	else
		fprintf(ttcp->out, "%u", seconds / 60);
	fprintf(ttcp->out, ":%02ureal %.0f%% 0i+0d %ldmaxrss %ld+%ldpf %ld+%ldcsw\n", seconds % 60,
		100 * (cpu.user + cpu.system) / real, now.ru_maxrss,
		now.ru_majflt - before->ru_majflt, now.ru_minflt - before->ru_minflt,
		now.ru_nvcsw - before->ru_nvcsw, now.ru_nivcsw - before->ru_nivcsw);
}

void ttcp_report(const struct ttcp *ttcp)
{
	const struct meter *meter = &ttcp->meter;
	double real = max(to_seconds(flow_stat(meter, SGEN_STAT_ELAPSED_NS)), LEAST_SECONDS);
	u64 calls = flow_calls(meter) + ttcp->marker_calls;
	u64 bytes = flow_stat(meter, SGEN_STAT_BYTES);
	struct cpu_time cpu = cpu_since(&ttcp->before);
	double busy;

	cpu.system += flow_kernel_seconds(meter);
	busy = max(cpu.user + cpu.system, LEAST_SECONDS);
	fprintf(ttcp->out, "%s: %llu bytes in %.2f real seconds = %s/sec +++\n", ttcp->name, bytes,
		real, in_unit(ttcp, bytes / real).text);
	if (ttcp->verbose)
		fprintf(ttcp->out, "%s: %llu bytes in %.2f CPU seconds = %s/cpu sec\n", ttcp->name,
			bytes, busy, in_unit(ttcp, bytes / busy).text);
	fprintf(ttcp->out, "%s: %llu I/O calls, msec/call = %.2f, calls/sec = %.2f\n", ttcp->name,
		calls, calls ? 1000 * real / calls : 0, calls / real);
	print_resources(ttcp, cpu, real);
	if (ttcp->verbose)
		fprintf(ttcp->out, "%s: buffer address 0x%lx\n", ttcp->name,
			(unsigned long)ttcp->pipe.payload_source.buffer);
}
