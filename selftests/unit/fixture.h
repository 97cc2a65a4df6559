/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up results, for the counters that no guest can produce */
#ifndef SGEN_UNIT_FIXTURE_H
#define SGEN_UNIT_FIXTURE_H

#include "model/json.h"
#include "model/run.h"
#include "unit.h"

/*
 * Ten seconds at that rate of payload between two idle hosts with four CPUs and
 * a full-duplex NIC of that speed, whose counters agree.  Nothing is lost, and the
 * sender always waited for the path.  Workers run on CPU 0, and interrupts on CPU 2.
 * @settings needs a size unless it is TCP's.
 */
void fixture_start(const char *settings, double speed, double rate);
/*
 * Change it.  @path is such as "sender.calls", and may begin with "tx" or "rx" for
 * that end's NIC.  The value is JSON, with ' for ".
 */
__printf(2, 3) void fixture_set(const char *path, const char *format, ...);
void fixture_remove(const char *path);
json_t *fixture_get(const char *path);
/* So many datagrams do not arrive; @before_nic, the receiver's NIC does not see them either. */
void fixture_lose(json_int_t count, bool before_nic);
/* Decode it as a peer's reports are, and judge it.  The direction lasts until the next call. */
const struct direction *fixture_judge(void);
json_t *fixture_json(void);

#endif
