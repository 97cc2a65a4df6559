/* SPDX-License-Identifier: GPL-2.0 */
/* An IP address and port: as text, and as a socket address */
#ifndef SGEN_CORE_ADDRESS_H
#define SGEN_CORE_ADDRESS_H

#include "error.h"

enum sgen_family {
	SGEN_FAMILY_NONE, /* not set */
	SGEN_FAMILY_ANY, /* every address of both families */
	SGEN_FAMILY_IPV4,
	SGEN_FAMILY_IPV6,
};

struct sgen_address {
	u8 ip[16]; /* IPv4 takes the first four bytes; the rest are 0 */
	u16 port;
	u8 family;
	bool has_port;
	u32 ifindex; /* the scope, where its number is known */
	char scope[IFNAMSIZ]; /* the scope as it was written */
};

union sgen_sockaddr {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

#define SGEN_ADDRESS_TEXT 72

/*
 * Cut "host:port", "[host]:port", "host" or "port" into its parts, in place.
 * A missing host is "", a missing port NULL.  Returns false if it is malformed.
 */
bool sgen_address_split(char *text, char **host, char **port);
int sgen_address_parse(const char *text, struct sgen_address *address, struct sgen_error *error);
char *sgen_address_format(const struct sgen_address *address, char text[SGEN_ADDRESS_TEXT]);

void sgen_address_set_ipv4(struct sgen_address *address, const void *ip, u16 port);
/* An IPv4-mapped address becomes plain IPv4. */
void sgen_address_set_ipv6(struct sgen_address *address, const void *ip, u16 port, u32 ifindex);
void sgen_address_from_sockaddr(struct sgen_address *address, const union sgen_sockaddr *from);
/* Returns the length.  @domain is the socket's, AF_INET or AF_INET6. */
int sgen_address_to_sockaddr(const struct sgen_address *address, int domain,
			     union sgen_sockaddr *to);

bool sgen_address_is_multicast(const struct sgen_address *address);
bool sgen_address_needs_scope(const struct sgen_address *address);

static inline int sgen_address_domain(const struct sgen_address *address)
{
	return address->family == SGEN_FAMILY_IPV4 ? AF_INET : AF_INET6;
}

static inline bool sgen_address_equal(const struct sgen_address *a, const struct sgen_address *b)
{
	return a->port == b->port && a->family == b->family && a->ifindex == b->ifindex &&
	       !memcmp(a->ip, b->ip, sizeof(a->ip));
}

#endif
