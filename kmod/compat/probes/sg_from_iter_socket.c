// SPDX-License-Identifier: GPL-2.0
/* Where sg_from_iter() is given the socket, it must charge the packet to it. */
#include <linux/skbuff.h>

int sgen_probe(struct msghdr *msg);

int sgen_probe(struct msghdr *msg)
{
	return msg->sg_from_iter(NULL, NULL, NULL, 0);
}
