/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that looks at a flow's sockets now and then, to see what they wait for */
#ifndef SGEN_HOST_SAMPLER_H
#define SGEN_HOST_SAMPLER_H

#include "core/settings.h"
#include "cpu_log.h"
#include "diag.h"
#include "model/flow_result.h"

struct sampler;

/* Call this before an engine takes the descriptors. */
struct sampler *sampler_create(const struct sgen_settings *settings, const int *fds, u32 count);
/*
 * Call this once traffic flows or is about to, when a listener on @port has sockets.
 * The thread also tends @cpus until it is finished.
 */
void sampler_start(struct sampler *sampler, u16 port, struct cpu_log *cpus);
/* DCCP's state of this moment, or the last that there was.  @sampler may be NULL. */
struct dccp_sample sampler_read_dccp(struct sampler *sampler);
/* Lets the sockets go, and returns what was seen. */
struct socket_samples sampler_finish(struct sampler *sampler);
/* Only after that.  @sampler may be NULL, and the caller frees the list. */
struct subflow_list sampler_subflows(const struct sampler *sampler);
void sampler_free(struct sampler *sampler);

/* dccp.c.  The sample is absent if the socket has closed. */
struct dccp_sample dccp_read(int fd, bool sends);
/* sock_diag reports less than the socket does. */
struct dccp_sample dccp_from_state(const struct socket_state *state, bool sends);

#endif
