// SPDX-License-Identifier: GPL-2.0
#include "connections.h"
#include "lib/human.h"

void print_failed_connections(const struct flow_result *end)
{
	const struct {
		struct integer count;
		const char *cause;
	} causes[] = {
		{ end->failed_refused, "refused" },
		{ end->failed_reset, "reset" },
		{ end->failed_timeout, "timed out" },
		{ end->failed_unreachable, "unreachable" },
		{ end->failed_no_port, "out of local ports" },
	};
	double failed = end->failed_connections.value, others = failed;
	const char *before = ": ";
	unsigned int i;

	printf("%.0f connections failed", failed);
	if (failed)
		printf(" (%s)",
		       human_percent(100 * failed / (failed + end->connections.value)).text);
	for (i = 0; i < ARRAY_SIZE(causes); i++) {
		if (!causes[i].count.value)
			continue;
		printf("%s%lld %s", before, causes[i].count.value, causes[i].cause);
		others -= causes[i].count.value;
		before = ", ";
	}
	if (others > 0)
		printf("%s%.0f for other reasons", before, others);
}

static void print_failures_at(const char *title, const struct flow_result *end)
{
	if (!end->failed_connections.value)
		return;
	printf("  at the %s, ", title);
	print_failed_connections(end);
	putchar('\n');
}

void print_connections(const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender;

	if (sender->connect_p50_ns.present)
		printf("  time to connect: min %s, p50 %s, p90 %s, p99 %s, p99.9 %s, max %s\n",
		       human_time(sender->connect_min_ns.value).text,
		       human_time(sender->connect_p50_ns.value).text,
		       human_time(sender->connect_p90_ns.value).text,
		       human_time(sender->connect_p99_ns.value).text,
		       human_time(sender->connect_p999_ns.value).text,
		       human_time(sender->connect_max_ns.value).text);
	print_failures_at("requester", sender);
	print_failures_at("replier", &direction->receiver);
	if (direction->receiver.foreign_connections.value)
		printf("  the replier turned away %lld connections from other hosts\n",
		       direction->receiver.foreign_connections.value);
}
