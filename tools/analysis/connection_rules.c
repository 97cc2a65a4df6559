// SPDX-License-Identifier: GPL-2.0
/* What a test with `reconnect` can run out of */
#include "rules.h"

static double stack_count(const struct flow_result *end, const char *name)
{
	return amount(*count_map_get(&end->host.nstat, name));
}

struct finding out_of_ports(const struct path *path)
{
	double failed = amount(path->direction->sender.failed_no_port);

	if (!failed)
		return no_finding;
	return blame("ports",
		     "widen net.ipv4.ip_local_port_range, or set net.ipv4.tcp_tw_reuse if ss -s shows them in TIME_WAIT",
		     "the requester ran out of local ports %.0f times", failed);
}

struct finding full_listen_queue(const struct path *path)
{
	double overflows = stack_count(&path->direction->receiver, "TcpExtListenOverflows");

	if (!overflows)
		return no_finding;
	return blame("listen-queue",
		     "raise net.core.somaxconn at the replier, or use fewer streams",
		     "a listen queue on the replier's host overflowed %.0f times", overflows);
}

struct finding out_of_time_wait(const struct path *path)
{
	static const char name[] = "TcpExtTCPTimeWaitOverflow";
	double replier = stack_count(&path->direction->receiver, name);
	double requester = stack_count(&path->direction->sender, name);

	if (!replier && !requester)
		return no_finding;
	return blame("time-wait", "raise net.ipv4.tcp_max_tw_buckets there, or lower the rate",
		     "the %s's host ran out of TIME_WAIT slots, and %.0f connections closed without one",
		     replier ? "replier" : "requester", replier ?: requester);
}
