/* SPDX-License-Identifier: GPL-2.0 */
/* The planted bugs.  Each is a module parameter, and affects the first port only. */

PLANT(stale_buffer, "one long frame in 100 is received with the end of an earlier one");
PLANT(drops_length, "frames of 1025 bytes are not sent");
PLANT(short_frags, "a fragmented packet of up to 96 bytes is sent with a wrong last byte");
PLANT(many_frags, "a packet of over 12 fragments is not sent, unless it is a TSO packet");
PLANT(lost_doorbell, "each queue misses one doorbell in 500");
PLANT(tso_last_segment, "a short last TSO segment carries the wrong data");
PLANT(tso_small_mss, "TSO stops after 128 segments");
PLANT(tso_falls_back, "TSO is shown as on, but left to the stack");
PLANT(zero_checksum, "a UDP checksum that computes to 0 is sent as 0");
PLANT(bad_checksum_good, "every received checksum is reported as good");
PLANT(resize_no_wake, "a busy transmit queue is not woken after a ring resize");
PLANT(dead_rx_queue, "the last receive queue stays off after channels are added");
PLANT(bql_not_reset, "BQL keeps a busy queue's bytes across link down and up");
PLANT(mtu_warning, "a change of MTU triggers a kernel warning");
PLANT(mtu_small_buffers, "receive buffers do not grow with the MTU");
PLANT(xdp_truncates, "XDP_PASS loses the last byte of frames of odd length");
PLANT(counters_reset, "the counters return to 0 when the link goes down");
PLANT(miscounts, "one received packet in 8 is not counted");
