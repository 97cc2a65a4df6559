/* SPDX-License-Identifier: GPL-2.0 */
/* A rule returns a `limit` if the evidence for its cause is there, and else NULL. */
#ifndef SGEN_ANALYSIS_RULES_H
#define SGEN_ANALYSIS_RULES_H

#include "path.h"

/* Of the time */
#define MOSTLY 0.5

__printf(3, 4) json_t *blame(const char *cause, const char *advice, const char *evidence, ...);

/* link_rules.c */
json_t *at_line_rate(const struct path *path);
json_t *near_line_rate(const struct path *path);
json_t *link_flap(const struct path *path);
json_t *many_collisions(const struct path *path);
json_t *link_errors(const struct path *path);
json_t *lossy_half_duplex(const struct path *path);
json_t *slow_half_duplex(const struct path *path);
json_t *narrow_pcie(const struct path *path);
json_t *shaper(const struct path *path);

/* mtu_rules.c */
json_t *mtu_mismatch(const struct path *path);

/* stall_rules.c */
json_t *stall(const struct path *path);

/* pause_rules.c */
json_t *pause_frames(const struct path *path);

extern const char pause_advice[];
/* The pause frames there that can have held the flow's data up */
double pause_count(const struct path *path, const struct hop *hop);

/* host_rules.c */
json_t *requested_rate(const struct path *path);
json_t *slow_file(const struct path *path);
json_t *single_queue(const struct path *path);
json_t *overrun_receiver(const struct path *path);
json_t *cpu_quota(const struct path *path);
json_t *busy_worker(const struct path *path);
json_t *slow_reader(const struct path *path);
json_t *starved_sender(const struct path *path);
json_t *receive_window(const struct path *path);
json_t *send_buffer(const struct path *path);

/* Its sockets would mostly have taken more. */
bool sender_had_room(const struct path *path);
/* Its own queue was often full. */
bool sender_was_refused(const struct path *path);
/* Its workers ran all the time, and not just to try again. */
bool busy_sender(const struct path *path);

/* loss_rules.c */
json_t *datagram_loss(const struct path *path);
json_t *heavy_loss(const struct path *path);
json_t *steady_loss(const struct path *path);

/* Datagrams lost, or segments sent again */
double missing_packets(const struct path *path);
/* Their share of those that were sent */
double missing_share(const struct path *path);
/* So many datagrams that it shows in the rate */
bool most_at(const struct path *path, const char *place);
bool much_was_lost(const struct path *path);
/* That, or enough to hold congestion control back */
bool loss_holds_back(const struct path *path);
/* A counter of drops, at an end or an observer, has most of it. */
bool drops_explain_loss(const struct path *path);

#endif
