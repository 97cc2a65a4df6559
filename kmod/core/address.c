// SPDX-License-Identifier: GPL-2.0
#include "address.h"

#ifdef __KERNEL__
static bool ip_parse(int domain, const char *text, u8 *ip)
{
	const char *end;

	if (domain == AF_INET)
		return in4_pton(text, -1, ip, -1, &end) && !*end;
	return in6_pton(text, -1, ip, -1, &end) && !*end;
}

static void ip_format(int domain, const u8 *ip, char *text, size_t room)
{
	scnprintf(text, room, domain == AF_INET ? "%pI4" : "%pI6c", ip);
}
#else
static bool ip_parse(int domain, const char *text, u8 *ip)
{
	return inet_pton(domain, text, ip) == 1;
}

static void ip_format(int domain, const u8 *ip, char *text, size_t room)
{
	inet_ntop(domain, ip, text, room);
}
#endif

static bool all_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

bool sgen_address_split(char *text, char **host, char **port)
{
	char *colon = strchr(text, ':');

	*host = text;
	*port = NULL;
	if (*text == '[') {
		char *bracket = strchr(text, ']');

		if (!bracket || (bracket[1] && bracket[1] != ':'))
			return false;
		*host = text + 1;
		*port = bracket[1] ? bracket + 2 : NULL;
		*bracket = '\0';
	} else if (all_digits(text)) {
		*host = text + strlen(text);
		*port = text;
	} else if (colon && !strchr(colon + 1, ':')) {
		*colon = '\0';
		*port = colon + 1;
	}
	if (!strcmp(*host, "*"))
		++*host;
	return true;
}

static int parse_port(const char *text, struct sgen_address *address, struct sgen_error *error)
{
	const char *digit;
	u32 port = 0;

	if (!all_digits(text))
		return sgen_fail(error, -EINVAL, "'%.40s' is not a port number", text);
	for (digit = text; *digit; digit++) {
		port = port * 10 + *digit - '0';
		if (port > U16_MAX)
			return sgen_fail(error, -ERANGE, "port %.40s is above 65535", text);
	}
	address->port = port;
	address->has_port = true;
	return 0;
}

static int parse_host(char *text, struct sgen_address *address, struct sgen_error *error)
{
	char *scope = strchr(text, '%');
	u8 ip[16];

	if (scope)
		*scope++ = '\0';
	if (!*text)
		*address = (struct sgen_address){ .family = SGEN_FAMILY_ANY };
	else if (ip_parse(AF_INET, text, ip))
		sgen_address_set_ipv4(address, ip, 0);
	else if (ip_parse(AF_INET6, text, ip))
		sgen_address_set_ipv6(address, ip, 0, 0);
	else
		return sgen_fail(error, -EINVAL,
				 "'%.48s' is not a numeric address, as in 192.0.2.1:5001 or [2001:db8::1]:5001",
				 text);
	if (!scope)
		return 0;
	if (!sgen_address_needs_scope(address))
		return sgen_fail(error, -EINVAL, "only a link-local IPv6 address takes a %%scope");
	if (!*scope || strlen(scope) >= sizeof(address->scope) || strpbrk(scope, "] \t\n"))
		return sgen_fail(error, -EINVAL, "'%.40s' is not an interface name", scope);
	strscpy(address->scope, scope, sizeof(address->scope));
	return 0;
}

int sgen_address_parse(const char *text, struct sgen_address *address, struct sgen_error *error)
{
	char copy[SGEN_ADDRESS_TEXT], *host, *port;
	struct sgen_address parsed;
	int err;

	strscpy(copy, text, sizeof(copy));
	if (strlen(text) >= sizeof(copy) || !sgen_address_split(copy, &host, &port))
		return sgen_fail(error, -EINVAL,
				 "'%.48s' is not an address, as in 192.0.2.1:5001 or [2001:db8::1]:5001",
				 text);
	err = parse_host(host, &parsed, error);
	if (!err && port)
		err = parse_port(port, &parsed, error);
	if (!err)
		*address = parsed;
	return err;
}

char *sgen_address_format(const struct sgen_address *address, char text[SGEN_ADDRESS_TEXT])
{
	char ip[INET6_ADDRSTRLEN] = "*";
	int len;

	if (address->family == SGEN_FAMILY_IPV6) {
		ip_format(AF_INET6, address->ip, ip, sizeof(ip));
		len = scnprintf(text, SGEN_ADDRESS_TEXT, "[%s%s%s]", ip, *address->scope ? "%" : "",
				address->scope);
	} else {
		if (address->family == SGEN_FAMILY_IPV4)
			ip_format(AF_INET, address->ip, ip, sizeof(ip));
		else if (address->has_port)
			*ip = '\0';
		len = scnprintf(text, SGEN_ADDRESS_TEXT, "%s", ip);
	}
	if (address->has_port)
		scnprintf(text + len, SGEN_ADDRESS_TEXT - len, ":%u", address->port);
	return text;
}

void sgen_address_set_ipv4(struct sgen_address *address, const void *ip, u16 port)
{
	*address = (struct sgen_address){ .family = SGEN_FAMILY_IPV4,
					  .port = port,
					  .has_port = port };
	memcpy(address->ip, ip, 4);
}

void sgen_address_set_ipv6(struct sgen_address *address, const void *ip, u16 port, u32 ifindex)
{
	static const u8 mapped[12] = { [10] = 0xff, [11] = 0xff };

	if (!memcmp(ip, mapped, sizeof(mapped))) {
		sgen_address_set_ipv4(address, (const u8 *)ip + sizeof(mapped), port);
		return;
	}
	*address = (struct sgen_address){ .family = SGEN_FAMILY_IPV6,
					  .port = port,
					  .has_port = port };
	memcpy(address->ip, ip, sizeof(address->ip));
	if (sgen_address_needs_scope(address))
		address->ifindex = ifindex;
}

void sgen_address_from_sockaddr(struct sgen_address *address, const union sgen_sockaddr *from)
{
	if (from->any.sa_family == AF_INET)
		sgen_address_set_ipv4(address, &from->v4.sin_addr, ntohs(from->v4.sin_port));
	else
		sgen_address_set_ipv6(address, &from->v6.sin6_addr, ntohs(from->v6.sin6_port),
				      from->v6.sin6_scope_id);
}

int sgen_address_to_sockaddr(const struct sgen_address *address, int domain,
			     union sgen_sockaddr *to)
{
	memset(to, 0, sizeof(*to));
	to->any.sa_family = domain;
	if (domain == AF_INET) {
		to->v4.sin_port = htons(address->port);
		memcpy(&to->v4.sin_addr, address->ip, sizeof(to->v4.sin_addr));
		return sizeof(to->v4);
	}
	to->v6.sin6_port = htons(address->port);
	to->v6.sin6_scope_id = address->ifindex;
	memcpy(&to->v6.sin6_addr, address->ip, sizeof(to->v6.sin6_addr));
	return sizeof(to->v6);
}

bool sgen_address_is_multicast(const struct sgen_address *address)
{
	if (address->family == SGEN_FAMILY_IPV4)
		return (address->ip[0] & 0xf0) == 0xe0;
	return address->ip[0] == 0xff;
}

bool sgen_address_needs_scope(const struct sgen_address *address)
{
	if (address->family != SGEN_FAMILY_IPV6)
		return false;
	/* A group's scope is its second nibble: 1 is the interface, 2 the link. */
	if (sgen_address_is_multicast(address))
		return (address->ip[1] & 0x0f) <= 2;
	return address->ip[0] == 0xfe && (address->ip[1] & 0xc0) == 0x80;
}
