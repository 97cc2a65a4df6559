// SPDX-License-Identifier: GPL-2.0
#include <sodium.h>

#include "core/plan.h"
#include "guard.h"
#include "lib/os.h"
#include "meter.h"

/* An eavesdropper can try guesses against a proof, so a word will not do. */
#define SECRET_LEAST 16
#define SECRET_MOST 4096

const struct guard default_guard = {
	.max_duration_ns = 3600ULL * NSEC_PER_SEC,
	.max_streams = 512,
	.max_clients = 16,
	.max_memory = 256 * SZ_1M,
	.max_size = SZ_1M,
};

static int allow_one(struct guard *guard, char *text, struct sgen_error *error)
{
	char *host = strim(strsep(&text, "/"));
	struct sgen_address address;
	u64 bits, most;

	if (sgen_address_parse(host, &address, error) || address.family == SGEN_FAMILY_ANY ||
	    address.has_port)
		return sgen_fail(error, -EINVAL,
				 "allow: '%.48s' is not a network, as in 192.0.2.0/24", host);
	most = address.family == SGEN_FAMILY_IPV4 ? 32 : 128;
	bits = most;
	if (text && (kstrtou64(strim(text), 10, &bits) || bits > most))
		return sgen_fail(error, -EINVAL,
				 "allow: '%.20s' is not a prefix length from 0 to %llu", text,
				 most);
	if (guard->allowed_count == ALLOWED_MAX)
		return sgen_fail(error, -E2BIG, "allow: the list takes at most %d networks",
				 ALLOWED_MAX);
	guard->allowed[guard->allowed_count].address = address;
	guard->allowed[guard->allowed_count++].bits = bits;
	return 0;
}

int guard_allow(struct guard *guard, const char *text, struct sgen_error *error)
{
	char *copy = memcpy(allocate(strlen(text) + 1), text, strlen(text)), *rest = copy;
	int err = 0;

	while (rest && !err)
		err = allow_one(guard, strsep(&rest, ","), error);
	free(copy);
	return err;
}

bool guard_admits(const struct guard *guard, const struct sgen_address *client)
{
	u32 i;

	for (i = 0; i < guard->allowed_count; i++) {
		const struct sgen_address *network = &guard->allowed[i].address;
		u32 whole = guard->allowed[i].bits / 8, odd = guard->allowed[i].bits % 8;

		if (network->family == client->family && !memcmp(network->ip, client->ip, whole) &&
		    (!odd || !((network->ip[whole] ^ client->ip[whole]) >> (8 - odd))))
			return true;
	}
	return !guard->allowed_count;
}

int guard_check_client(const struct guard *guard, const struct sgen_address *client,
		       struct sgen_error *error)
{
	if (guard_admits(guard, client))
		return 0;
	return sgen_fail(error, -EACCES,
			 "refused: this address is not in the server's --allow list");
}

static int refuse(const char *what, const char *flag, enum sgen_unit unit, u64 cap,
		  struct sgen_error *error)
{
	char text[SGEN_QUANTITY_TEXT];

	return sgen_fail(error, -EACCES, "refused: %s is above this server's %s of %s", what, flag,
			 sgen_quantity_format(unit, cap, text));
}

/* Root could choose any algorithm, and would load its module. */
static int check_congestion(const char *name, struct sgen_error *error)
{
	char list[512], *rest = list;

	read_line("/proc/sys/net/ipv4/tcp_allowed_congestion_control", list, sizeof(list));
	while (rest)
		if (!strcmp(strsep(&rest, " "), name))
			return 0;
	return sgen_fail(error, -EACCES,
			 "refused: %s is not in this server's tcp_allowed_congestion_control",
			 name);
}

/* In bit/s.  A message whose size is not yet known may be the largest. */
static double rate_of(const struct sgen_settings *settings)
{
	double size = sgen_protocol_of(settings)->byte_stream ? SZ_256K : SGEN_UDP_IPV6_MAX;

	if (!(settings->rate & SGEN_RATE_PPS))
		return settings->rate;
	if (settings->size != SGEN_AUTO || sgen_is_rr(settings))
		size = settings->size == SGEN_AUTO ? SGEN_HEAD_SIZE : settings->size;
	return 8 * size * (settings->rate & ~SGEN_RATE_PPS);
}

double expected_ns(const struct sgen_settings *settings)
{
	double ns = settings->duration == SGEN_AUTO ? SGEN_NEVER : settings->duration;
	double size = settings->size == SGEN_AUTO ? 1 : settings->size;
	const struct sgen_sizes *sizes = &settings->sizes;
	double bytes = settings->bytes;

	if (runs_until_stopped(settings))
		return 0;
	if (settings->bytes == SGEN_NEVER && settings->count == SGEN_NEVER)
		return settings->duration == SGEN_AUTO ? SGEN_DEFAULT_DURATION_NS : ns;
	if (sizes->count && !(settings->rate & SGEN_RATE_PPS))
		size = (double)sgen_sizes_bytes(sizes, sizes->period) / sizes->period;
	if (settings->count != SGEN_NEVER)
		bytes = min(bytes, settings->count * size);
	return settings->rate ? min(ns, 8e9 * bytes / rate_of(settings)) : 0;
}

int guard_check_duration(const struct guard *guard, double ns, struct sgen_error *error)
{
	if (ns > guard->max_duration_ns)
		return refuse("the duration", "--max-duration", SGEN_UNIT_TIME,
			      guard->max_duration_ns, error);
	return 0;
}

static int check_pace(const struct guard *guard, const struct sgen_settings *settings, double *rate,
		      struct sgen_error *error)
{
	/* Each datagram has a decoy, which the rate leaves out. */
	*rate += rate_of(settings) * (settings->checksum == SGEN_CHECKSUM_BAD ? 2 : 1);
	/* A replier sends as fast as it is asked, which no cap can bound. */
	if (guard->max_rate && sgen_role_of(settings)->sends &&
	    (!settings->rate || *rate > guard->max_rate))
		return refuse(settings->rate ? "the rate" : "unpaced traffic", "--max-rate",
			      SGEN_UNIT_RATE, guard->max_rate, error);
	return sgen_initiates(settings) ?
		       guard_check_duration(guard, expected_ns(settings), error) :
		       0;
}

static int check_memory(const struct guard *guard, struct sgen_settings *settings, u64 streams,
			struct sgen_error *error)
{
	/* The kernel doubles what it is asked for. */
	u64 each = guard->max_memory / streams / 2, asked = 0;

	if (settings->sndbuf != SGEN_AUTO)
		asked += settings->sndbuf;
	if (settings->rcvbuf != SGEN_AUTO)
		asked += settings->rcvbuf;
	if (asked > each)
		return refuse("the socket buffer memory", "--max-memory", SGEN_UNIT_SIZE,
			      guard->max_memory, error);
	if (settings->rcvbuf == SGEN_AUTO && sgen_takes_datagram_bursts(settings))
		settings->rcvbuf = clamp_t(u64, each - asked, 1, SGEN_DATAGRAM_RCVBUF);
	if (settings->sndbuf == SGEN_AUTO && !sgen_protocol_of(settings)->connects &&
	    !sgen_role_of(settings)->receives &&
	    2 * (each - asked) * settings->streams < SGEN_UDP_SNDBUFS_MAX)
		settings->sndbuf = max_t(u64, each - asked, 1);
	return 0;
}

int guard_check(const struct guard *guard, struct sgen_settings *settings, u32 flows, double *rate,
		struct sgen_error *error)
{
	u64 streams = settings->streams * flows;

	if (settings->datapath == SGEN_DATAPATH_DRIVER && !guard->allows_driver)
		return sgen_fail(error, -EOPNOTSUPP,
				 "refused: datapath driver bypasses the firewall, and this server was not given --allow-driver");
	if (streams > guard->max_streams)
		return refuse("the number of streams", "--max-streams", SGEN_UNIT_NUMBER,
			      guard->max_streams, error);
	if ((settings->size != SGEN_AUTO && settings->size > guard->max_size) ||
	    (settings->reply_size != SGEN_AUTO && settings->reply_size > guard->max_size))
		return refuse("the message size", "--max-size", SGEN_UNIT_SIZE, guard->max_size,
			      error);
	if (*settings->congestion && check_congestion(settings->congestion, error))
		return error->code;
	return check_pace(guard, settings, rate, error) ?:
		       check_memory(guard, settings, streams, error);
}

int key_load(struct key *key, const char *path, struct sgen_error *error)
{
	u8 secret[SECRET_MOST + 1];
	FILE *file;
	size_t len;

	key->present = path;
	if (!path)
		return 0;
	file = fopen(path, "re");
	if (!file)
		return sgen_fail(error, -errno, "cannot open the key file '%.100s': %s", path,
				 strerror(errno));
	len = fread(secret, 1, sizeof(secret), file);
	fclose(file);
	/* Editors differ in how they end a file. */
	while (len && len <= SECRET_MOST && isspace(secret[len - 1]))
		len--;
	crypto_generichash(key->bytes, sizeof(key->bytes), secret, len, NULL, 0);
	sodium_memzero(secret, sizeof(secret));
	if (len < SECRET_LEAST || len > SECRET_MOST)
		return sgen_fail(error, -EINVAL, "the key in '%.100s' must be %d to %d bytes long",
				 path, SECRET_LEAST, SECRET_MOST);
	return 0;
}

void key_prove(const struct key *key, const char *nonce, char proof[PROOF_TEXT])
{
	u8 mac[crypto_auth_BYTES];

	crypto_auth(mac, (const u8 *)nonce, strlen(nonce), key->bytes);
	sodium_bin2hex(proof, PROOF_TEXT, mac, sizeof(mac));
}

bool key_is_proved(const struct key *key, const char *nonce, const char *proof)
{
	char expected[PROOF_TEXT];

	key_prove(key, nonce, expected);
	return strlen(proof) == PROOF_TEXT - 1 && !sodium_memcmp(proof, expected, PROOF_TEXT);
}
