/* SPDX-License-Identifier: GPL-2.0 */
/* One question to the kernel, in the caller's network namespace, and its answers */
#ifndef SGEN_LIB_NETLINK_H
#define SGEN_LIB_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <stdbool.h>

struct netlink_request {
	struct nlmsghdr message;
	char room[512];
};

/* Returns the zeroed header of @header_size that the message's @type has. */
void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size);
/* Call @visit, if any, with each answer.  Returns 0 or a negative errno. */
int netlink_ask(int bus, struct netlink_request *request, mnl_cb_t visit, void *context);
/* The same for all that rtnetlink has of a type */
int netlink_dump(uint16_t type, size_t header_size, mnl_cb_t visit, void *context);

/* These find an attribute, or return NULL; @skipped bytes come before the first. */
const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t skipped, uint16_t type);
const struct nlattr *netlink_find_in(const struct nlattr *nest, size_t skipped, uint16_t type);

/* What an attribute lacks, or all of one that is NULL, reads as zeros. */
void netlink_copy(const struct nlattr *attribute, void *to, size_t size);
uint64_t netlink_number(const struct nlattr *attribute);
const char *netlink_text(const struct nlattr *attribute);

#endif
