/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sink's way in for softirqs, which count its datagrams on whichever CPU they
 * arrive.  Its worker is left with the timers.
 */
#ifndef SGEN_PROTO_INTAKE_H
#define SGEN_PROTO_INTAKE_H

#include "udp.h"

/* A UDP packet whose checksum is good, but for a @bad_checksum */
struct sgen_packet {
	struct sk_buff *skb;
	struct sgen_address source;
	const void *destination; /* its IP address */
	u16 port; /* likewise */
	u32 offset; /* of the payload in @skb */
	u32 len;
	bool bad_checksum;
	bool from_stack;
};

/* Under RCU: the driver-datapath sink whose socket is to get @packet from @dev, or NULL */
struct sgen_intake *sgen_intake_find(const struct net_device *dev,
				     const struct sgen_packet *packet);
/* With bottom halves off.  Returns false if the sink has ended, and has not counted it. */
bool sgen_intake_count(struct sgen_intake *intake, const struct sgen_packet *packet);

void __sgen_intake_hold(struct sgen_intake *intake);
void __sgen_intake_resume(struct sgen_intake *intake);

/* Keep softirqs out of the stream's state machine, if it has an @intake.  This is a spinlock. */
static inline void sgen_intake_hold(struct sgen_intake *intake)
{
	if (intake)
		__sgen_intake_hold(intake);
}

static inline void sgen_intake_resume(struct sgen_intake *intake)
{
	if (intake)
		__sgen_intake_resume(intake);
}

/* Operations of both datapaths' sinks */
int sgen_intake_check(struct sock *sk, const struct sgen_run_state *run_state,
		      struct sgen_error *error);
int sgen_intake_open(struct sgen_stream *stream, struct sgen_error *error);
void sgen_intake_close(struct sgen_stream *stream);
int sgen_intake_receive(struct sgen_fsm *fsm, u32 room);
int sgen_intake_send_notice(struct sgen_fsm *fsm, const u8 *wire);

#define SGEN_INTAKE_OPERATIONS                                                  \
	.io.clock = ktime_get_ns, .io.send_notice = sgen_intake_send_notice,    \
	.io.receive = sgen_intake_receive, .io.describe = sgen_stream_describe, \
	.begin = sgen_udp_begin

#endif
