/* SPDX-License-Identifier: GPL-2.0 */
/* One netlink request, in the caller's network namespace, and its replies */
#ifndef SGEN_LIB_NETLINK_H
#define SGEN_LIB_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <stdbool.h>

#define EXTACK_TEXT 160

struct netlink_request {
	struct nlmsghdr message;
	char room[2048];
};

/* Returns the zeroed header of @header_size that the message's @type has. */
void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size);
/* The same for a family of generic netlink.  It fails if the kernel lacks that. */
int netlink_begin_generic(struct netlink_request *request, const char *family, uint8_t command,
			  uint16_t flags);
/* Call @visit, if any, with each answer.  Returns 0 or a negative errno. */
int netlink_ask(int bus, struct netlink_request *request, mnl_cb_t visit, void *context);
/* Without answers, but with the words of the kernel or the driver, or "" if they had none */
int netlink_change(int bus, struct netlink_request *request, char extack[EXTACK_TEXT]);
/* Call @visit with all that rtnetlink has of a type */
int netlink_dump(uint16_t type, size_t header_size, mnl_cb_t visit, void *context);

/* A message's attributes by their type, with NULL for those that it lacks */
struct attributes {
	const struct nlattr *at[128];
};

/* @header_size bytes come before the first attribute.  @nest may be NULL. */
struct attributes netlink_parse(const struct nlmsghdr *message, size_t header_size);
struct attributes netlink_parse_nested(const struct nlattr *nest, size_t header_size);

/* What an attribute lacks, or all of one that is NULL, reads as zeros. */
void netlink_copy(const struct nlattr *attribute, void *to, size_t size);
uint64_t netlink_number(const struct nlattr *attribute);
const char *netlink_text(const struct nlattr *attribute);

#endif
