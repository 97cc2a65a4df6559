/* SPDX-License-Identifier: GPL-2.0 */
/* Each rule names a bottleneck if the evidence for its cause is there. */
#ifndef SGEN_ANALYSIS_RULES_H
#define SGEN_ANALYSIS_RULES_H

#include "path.h"

/* As a share of the time */
#define MOSTLY 0.5

struct finding {
	const char *cause; /* NULL if the rule does not hold */
	const char *advice;
	struct human evidence;
};

static const struct finding no_finding;

__printf(3, 4) struct finding
	blame(const char *cause, const char *advice, const char *evidence, ...);

/* link_rules.c */
struct finding at_line_rate(const struct path *path);
struct finding near_line_rate(const struct path *path);
struct finding link_flap(const struct path *path);
struct finding many_collisions(const struct path *path);
struct finding link_errors(const struct path *path);
struct finding lossy_half_duplex(const struct path *path);
struct finding slow_half_duplex(const struct path *path);
struct finding narrow_pcie(const struct path *path);
struct finding shaper(const struct path *path);

/* connection_rules.c */
struct finding out_of_ports(const struct path *path);
struct finding full_listen_queue(const struct path *path);
struct finding out_of_time_wait(const struct path *path);

/* mtu_rules.c */
struct finding mtu_mismatch(const struct path *path);

/* offload_rules.c */
struct finding fragmented_tso(const struct path *path);

/* stall_rules.c */
struct finding stall(const struct path *path);

/* pause_rules.c */
struct finding pause_frames(const struct path *path);

extern const char pause_advice[];
/* The pause frames there that can have held the flow's data up */
double pause_count(const struct path *path, const struct hop *hop);

/* host_rules.c */
struct finding requested_rate(const struct path *path);
struct finding slow_file(const struct path *path);
struct finding single_queue(const struct path *path);
struct finding overrun_receiver(const struct path *path);
struct finding cpu_quota(const struct path *path);
struct finding busy_worker(const struct path *path);
struct finding slow_reader(const struct path *path);
struct finding starved_sender(const struct path *path);
struct finding receive_window(const struct path *path);
struct finding send_buffer(const struct path *path);

/* Its sockets would mostly have taken more. */
bool sender_had_room(const struct path *path);
/* Its own queue was often full. */
bool sender_was_refused(const struct path *path);
/* Its workers ran all the time, and not just to try again. */
bool busy_sender(const struct path *path);

/* reason_rules.c */
struct finding filter(const struct path *path);
struct finding filter_of_all(const struct path *path);

/* It is absent unless something was lost, sent again or refused. */
struct drop_reason main_drop_reason(const struct path *path);
/* Returns what the finding's evidence has yet to say of any loss, and may improve its advice. */
struct human mention_loss(const struct path *path, struct finding *finding);

/* loss_rules.c */
struct finding datagram_loss(const struct path *path);
struct finding heavy_loss(const struct path *path);
struct finding steady_loss(const struct path *path);

/* "85 datagrams were lost (10%)" */
struct human describe_loss(const struct path *path);
/* Datagrams lost, or segments sent again */
double missing_packets(const struct path *path);
/* Their share of those that were sent */
double missing_share(const struct path *path);
/* @dropped, which is one place's share of the drops, is most of what is missing. */
bool most_at(const struct path *path, struct integer dropped);
/* So many datagrams were lost that it shows in the throughput. */
bool much_was_lost(const struct path *path);
/* The same, or enough was lost to hold congestion control back. */
bool loss_holds_back(const struct path *path);
/* A counter of drops, at an end or an observer, has most of it. */
bool drops_explain_loss(const struct path *path);

#endif
