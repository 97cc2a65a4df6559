/* SPDX-License-Identifier: GPL-2.0 */
/* What each subflow of a flow's MPTCP sockets has carried */
#ifndef SGEN_HOST_SUBFLOWS_H
#define SGEN_HOST_SUBFLOWS_H

#include "model/flow_result.h"

struct subflow_log;

/* An initiator counts what it sends, and a responder what it receives. */
struct subflow_log *subflow_log_create(bool initiates);
/* Leave out what the socket has carried so far, such as a warm-up. */
void subflow_log_begin(struct subflow_log *log, u32 stream, int fd);
/* The kernel forgets a subflow that has closed, so read now and then, and at the end. */
void subflow_log_read(struct subflow_log *log, u32 stream, int fd);
/* Both take NULL.  The caller frees the list. */
struct subflow_list subflow_log_result(const struct subflow_log *log);
void subflow_log_free(struct subflow_log *log);

#endif
