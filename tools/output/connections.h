/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a result that only a test with `reconnect` has */
#ifndef SGEN_OUTPUT_CONNECTIONS_H
#define SGEN_OUTPUT_CONNECTIONS_H

#include "model/run.h"

/* "3 connections failed (0.1%): 2 refused, 1 reset", with no line ending */
void print_failed_connections(const struct flow_result *end);
/* The lines for the handshakes' times, and for what went wrong at either end */
void print_connections(const struct direction *direction);

#endif
