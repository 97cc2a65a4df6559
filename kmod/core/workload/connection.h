/* SPDX-License-Identifier: GPL-2.0 */
/* What the two ends of a flow with `reconnect` share: connector.c and acceptor.c */
#ifndef SGEN_CORE_WORKLOAD_CONNECTION_H
#define SGEN_CORE_WORKLOAD_CONNECTION_H

#include "workload.h"

void sgen_connection_init(struct sgen_fsm *fsm);
/* The stream has a new socket. */
void sgen_connection_opened(struct sgen_fsm *fsm);
/* Its handshake is over. */
void sgen_connection_established(struct sgen_fsm *fsm);
/* Read some of the message that is awaited.  Returns as the receive operation does. */
int sgen_connection_receive(struct sgen_fsm *fsm);
/* Close the connection, and count it as completed. */
void sgen_connection_close(struct sgen_fsm *fsm, bool abort);
/* Reset it, and count it as failed for the reason @err. */
void sgen_connection_fail(struct sgen_fsm *fsm, int err);

#endif
