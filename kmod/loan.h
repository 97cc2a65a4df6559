/* SPDX-License-Identifier: GPL-2.0 */
/* Sending pages by reference, in fragments as large as the pages are */
#ifndef SGEN_LOAN_H
#define SGEN_LOAN_H

#include <linux/net.h>

/*
 * Like sock_sendmsg() of a bvec.  Each packet holds its pages by a reference of
 * its own.  @taken is false if the stack copied them instead, as UDP does with
 * a datagram that it must fragment.
 */
int sgen_loan_send(struct socket *sock, struct msghdr *msg, bool *taken);

#endif
