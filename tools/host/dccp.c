// SPDX-License-Identifier: GPL-2.0
/* What DCCP's congestion control tells of itself.  CCID 2 tells only its number. */
#include "collectors.h"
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

static json_t *begin_figures(int ccid, u64 rtt_us)
{
	json_t *figures = json_pack("{s:i}", "ccid", ccid);

	if (rtt_us)
		set_count(figures, "rtt_ns", rtt_us * NSEC_PER_USEC);
	return figures;
}

static json_t *ccid3_figures(u32 rtt_us, u64 received_bits_per_second, u32 loss)
{
	json_t *figures = begin_figures(3, rtt_us);

	set_count(figures, "ccid3_receive_bits_per_second", received_bits_per_second);
	json_object_set_new(figures, "ccid3_loss_event_rate", json_real(loss / LOSS_SCALE));
	return figures;
}

json_t *dccp_figures(int fd, bool sends)
{
	struct tfrc_tx_info tx;
	struct tfrc_rx_info rx;
	json_t *figures;
	int ccid;

	if (!read_option(fd, sends ? DCCP_SOCKOPT_TX_CCID : DCCP_SOCKOPT_RX_CCID, &ccid,
			 sizeof(ccid)))
		return NULL;
	if (ccid == 3 && !sends && read_option(fd, DCCP_SOCKOPT_CCID_RX_INFO, &rx, sizeof(rx)))
		return ccid3_figures(rx.rtt_us, 8ULL * rx.x_recv, rx.p);
	if (ccid != 3 || !sends || !read_option(fd, DCCP_SOCKOPT_CCID_TX_INFO, &tx, sizeof(tx)))
		return begin_figures(ccid, 0);
	figures = ccid3_figures(tx.rtt_us, tx.x_recv / 8, tx.p);
	set_count(figures, "ccid3_allowed_bits_per_second", tx.x / 8);
	return figures;
}

/* Only CCID 3 reports an RTT, and only its receiver claims timestamps. */
json_t *dccp_figures_of_state(const struct socket_state *state, bool sends)
{
	if (sends)
		return begin_figures(state->rtt_us || state->timestamps ? 3 : 2, state->rtt_us);
	return begin_figures(state->timestamps ? 3 : 2, state->receiver_rtt_us);
}
