/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that looks at a flow's sockets now and then, to see what they wait for */
#ifndef SGEN_HOST_SAMPLER_H
#define SGEN_HOST_SAMPLER_H

#include <jansson.h>

#include "core/settings.h"
#include "cpu_log.h"
#include "diag.h"

struct sampler;

/* Before an engine takes the descriptors */
struct sampler *sampler_create(const struct sgen_settings *settings, const int *fds, u32 count);
/*
 * Once there is traffic, or is about to be; a listener on @port then has sockets.
 * It also tends @cpus, until it is finished.
 */
void sampler_start(struct sampler *sampler, u16 port, struct cpu_log *cpus);
/* Add DCCP's figures of this moment, or the last that there were.  @sampler may be NULL. */
void sampler_add_dccp(struct sampler *sampler, json_t *figures);
/* Lets the sockets go, and returns what was seen. */
json_t *sampler_finish(struct sampler *sampler);
void sampler_free(struct sampler *sampler);

/* dccp.c.  NULL if the socket has closed. */
json_t *dccp_figures(int fd, bool sends);
/* sock_diag tells less. */
json_t *dccp_figures_of_state(const struct socket_state *state, bool sends);

#endif
