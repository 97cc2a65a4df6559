// SPDX-License-Identifier: GPL-2.0
/* What DCCP's congestion control reports of itself.  CCID 2 reports only its number. */
#include "sampler.h"

#define DCCP_SOCKOPT_TX_CCID 14
#define DCCP_SOCKOPT_RX_CCID 15
#define DCCP_SOCKOPT_CCID_RX_INFO 128
#define DCCP_SOCKOPT_CCID_TX_INFO 192
/* A loss event rate is in millionths. */
#define LOSS_SCALE 1e6

/* The kernel exports neither of these structures. */
struct tfrc_tx_info {
	u64 x; /* this and the next in 1/64 bytes a second */
	u64 x_recv;
	u32 x_calc;
	u32 rtt_us;
	u32 p;
	u32 rto_us;
	u32 ipi_us;
};

struct tfrc_rx_info {
	u32 x_recv; /* in bytes a second */
	u32 rtt_us;
	u32 p;
};

static bool read_option(int fd, int name, void *value, socklen_t len)
{
	return !getsockopt(fd, SOL_DCCP, name, value, &len);
}

static struct dccp_sample sample_of(int ccid, u64 rtt_us)
{
	struct dccp_sample sample = { .present = true, .ccid = integer_of(ccid) };

	if (rtt_us)
		sample.rtt_ns = count_of(rtt_us * NSEC_PER_USEC);
	return sample;
}

static struct dccp_sample ccid3_sample(u32 rtt_us, u64 received_bits_per_second, u32 loss)
{
	struct dccp_sample sample = sample_of(3, rtt_us);

	sample.ccid3_receive_bits_per_second = count_of(received_bits_per_second);
	sample.ccid3_loss_event_rate = real_of(loss / LOSS_SCALE);
	return sample;
}

struct dccp_sample dccp_read(int fd, bool sends)
{
	struct dccp_sample sample = {};
	struct tfrc_tx_info tx;
	struct tfrc_rx_info rx;
	int ccid;

	if (!read_option(fd, sends ? DCCP_SOCKOPT_TX_CCID : DCCP_SOCKOPT_RX_CCID, &ccid,
			 sizeof(ccid)))
		return sample;
	if (ccid == 3 && !sends && read_option(fd, DCCP_SOCKOPT_CCID_RX_INFO, &rx, sizeof(rx)))
		return ccid3_sample(rx.rtt_us, 8ULL * rx.x_recv, rx.p);
	if (ccid != 3 || !sends || !read_option(fd, DCCP_SOCKOPT_CCID_TX_INFO, &tx, sizeof(tx)))
		return sample_of(ccid, 0);
	sample = ccid3_sample(tx.rtt_us, tx.x_recv / 8, tx.p);
	sample.ccid3_allowed_bits_per_second = count_of(tx.x / 8);
	return sample;
}

/* Only CCID 3 reports an RTT, and only its receiver claims timestamps. */
struct dccp_sample dccp_from_state(const struct socket_state *state, bool sends)
{
	if (sends)
		return sample_of(state->rtt_us || state->timestamps ? 3 : 2, state->rtt_us);
	return sample_of(state->timestamps ? 3 : 2, state->receiver_rtt_us);
}
