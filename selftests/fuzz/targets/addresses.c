// SPDX-License-Identifier: GPL-2.0
/* One text as an address, as a host to look up, and as a list of networks */
#include "agent/dial.h"
#include "agent/guard.h"
#include "fuzz.h"

static void as_address(const char *input)
{
	struct sgen_address address, again;
	char text[SGEN_ADDRESS_TEXT];
	union sgen_sockaddr sockaddr;
	struct sgen_error error;

	if (explained(sgen_address_parse(input, &address, &error), &error))
		return;
	expect(!sgen_address_parse(sgen_address_format(&address, text), &again, &error));
	expect(sgen_address_equal(&address, &again) && address.has_port == again.has_port &&
	       !strcmp(address.scope, again.scope));
	if (address.family == SGEN_FAMILY_ANY)
		return;
	sgen_address_to_sockaddr(&address, sgen_address_domain(&address), &sockaddr);
	sgen_address_from_sockaddr(&again, &sockaddr);
	expect(sgen_address_equal(&address, &again));
}

static void as_host(const char *input, int family, int port)
{
	struct sgen_error error;
	struct addresses found;

	if (explained(resolve(input, family, port, 5001, &found, &error), &error))
		return;
	expect(found.count == 1 && found.list->has_port);
	expect(port < 0 || found.list->port == port);
	expect(!family || sgen_address_domain(found.list) == family);
}

/* The last bit of a prefix counts, and the next does not. */
static void as_networks(const char *input)
{
	struct guard guard = default_guard;
	struct sgen_address client;
	struct sgen_error error;
	u32 bits;

	if (explained(guard_allow(&guard, input, &error), &error))
		return;
	expect(guard_admits(&guard, &guard.allowed[guard.allowed_count - 1].address));
	guard.allowed_count = 1;
	bits = guard.allowed->bits;
	client = guard.allowed->address;
	if (bits < 8 * sizeof(client.ip))
		client.ip[bits / 8] ^= 0x80 >> bits % 8;
	expect(guard_admits(&guard, &client));
	if (!bits--)
		return;
	client.ip[bits / 8] ^= 0x80 >> bits % 8;
	expect(!guard_admits(&guard, &client));
}

static void fuzz_addresses(char *input, size_t len)
{
	as_address(input);
	as_host(input, AF_UNSPEC, -1);
	as_host(input, AF_INET, 80);
	as_host(input, AF_INET6, -1);
	as_networks(input);
}

TARGET(addresses)
