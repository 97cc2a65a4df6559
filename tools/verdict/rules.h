/* SPDX-License-Identifier: GPL-2.0 */
/* A rule returns a `limit` if the evidence for its cause is there, and else NULL. */
#ifndef SGEN_VERDICT_RULES_H
#define SGEN_VERDICT_RULES_H

#include "scene.h"

/* Of the time */
#define MOSTLY 0.5

__printf(3, 4) json_t *blame(const char *cause, const char *advice, const char *evidence, ...);

/* link_rules.c */
json_t *at_line_rate(const struct scene *scene);
json_t *near_line_rate(const struct scene *scene);
json_t *link_flap(const struct scene *scene);
json_t *many_collisions(const struct scene *scene);
json_t *link_errors(const struct scene *scene);
json_t *lossy_half_duplex(const struct scene *scene);
json_t *slow_half_duplex(const struct scene *scene);
json_t *narrow_pcie(const struct scene *scene);
json_t *shaper(const struct scene *scene);

/* mtu_rules.c */
json_t *mtu_mismatch(const struct scene *scene);

/* stall_rules.c */
json_t *stall(const struct scene *scene);

/* pause_rules.c */
json_t *pause_frames(const struct scene *scene);

extern const char pause_advice[];
/* The pause frames there that can have held the flow's data up */
double pause_count(const struct scene *scene, const struct hop *hop);

/* host_rules.c */
json_t *requested_rate(const struct scene *scene);
json_t *slow_file(const struct scene *scene);
json_t *single_queue(const struct scene *scene);
json_t *overrun_receiver(const struct scene *scene);
json_t *cpu_quota(const struct scene *scene);
json_t *busy_worker(const struct scene *scene);
json_t *slow_reader(const struct scene *scene);
json_t *starved_sender(const struct scene *scene);
json_t *receive_window(const struct scene *scene);
json_t *send_buffer(const struct scene *scene);

/* Its sockets would mostly have taken more. */
bool sender_had_room(const struct scene *scene);
/* Its own queue was often full. */
bool sender_was_refused(const struct scene *scene);
/* Its workers ran all the time, and not just to try again. */
bool busy_sender(const struct scene *scene);

/* loss_rules.c */
json_t *datagram_loss(const struct scene *scene);
json_t *heavy_loss(const struct scene *scene);
json_t *steady_loss(const struct scene *scene);

/* Datagrams lost, or segments sent again */
double missing_packets(const struct scene *scene);
/* Their share of those that were sent */
double missing_share(const struct scene *scene);
/* So many datagrams that it shows in the rate */
bool most_at(const struct scene *scene, const char *place);
bool much_was_lost(const struct scene *scene);
/* That, or enough to hold congestion control back */
bool loss_holds_back(const struct scene *scene);
/* A counter of drops, at an end or an observer, has most of it. */
bool drops_explain_loss(const struct scene *scene);

#endif
