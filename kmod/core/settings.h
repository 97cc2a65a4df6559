/* SPDX-License-Identifier: GPL-2.0 */
/* What a flow is asked to do.  Each setting is a row of settings_table.h. */
#ifndef SGEN_CORE_SETTINGS_H
#define SGEN_CORE_SETTINGS_H

#include "address.h"
#include "sizes.h"
#include "traits.h"
#include "units.h"

/* Left to sockgen or to the kernel */
#define SGEN_AUTO (U64_MAX - 1)

#define SGEN_DEPTH_MAX 1024
#define SGEN_STREAMS_MAX 65536
#define SGEN_SEGMENTS_MAX 128
#define SGEN_DOORBELL_BATCH_MAX 256
/* The least that MAX_SKB_FRAGS can be configured to */
#define SGEN_FRAGS_MAX 17
#define SGEN_LIMIT_MAX BIT_ULL(62)
#define SGEN_RATE_MAX 10000000000000ULL
#define SGEN_TIME_MAX (3650ULL * 86400 * NSEC_PER_SEC)
#define SGEN_SETTING_TEXT 256

/* DCCP's ABI is fixed, but the headers of kernels without DCCP lack it. */
#define SGEN_DCCP_SOCKOPT_SERVICE 2
#define SGEN_DCCP_SOCKOPT_GET_CUR_MPS 5
#define SGEN_DCCP_SOCKOPT_CCID 13
#define SGEN_DCCP_SOCKOPT_QPOLICY_TXQLEN 17
#ifndef SOL_DCCP
#define SOL_DCCP 269
#endif

/* <linux/sctp.h> is not the same header for the module and the tool. */
#define SGEN_SCTP_NODELAY 3
#define SGEN_SCTP_MAXSEG 13

/* Masks of protocols, for a setting */
#define SGEN_ANY_TCP (BIT(SGEN_TCP) | BIT(SGEN_MPTCP))
#define SGEN_BYTE_STREAMS (SGEN_ANY_TCP | BIT(SGEN_SCTP))

/* How far down the stack a UDP flow goes in, or takes its datagrams out */
enum sgen_datapath {
	SGEN_DATAPATH_SOCKET,
	SGEN_DATAPATH_IP,
	SGEN_DATAPATH_DRIVER,
};

enum sgen_zerocopy {
	SGEN_ZEROCOPY_AUTO,
	SGEN_ZEROCOPY_REQUIRE,
	SGEN_ZEROCOPY_OFF,
};

enum sgen_checksum {
	SGEN_CHECKSUM_NORMAL,
	SGEN_CHECKSUM_ZERO, /* Each datagram ends with a trailer that makes it compute to 0. */
	SGEN_CHECKSUM_BAD, /* A decoy with a wrong one goes before each datagram. */
};

/* A limit that is not set is SGEN_NEVER; a text that is not set is empty. */
struct sgen_settings {
	u64 protocol;
	u64 role;
	struct sgen_address connect;
	struct sgen_address listen;
	struct sgen_address bind;
	char device[IFNAMSIZ];
	u64 size; /* the largest, if there are several */
	struct sgen_sizes sizes;
	u64 reply_size;
	u64 reply_timeout;
	u64 depth;
	u64 busy_poll;
	u64 duration;
	u64 bytes;
	u64 count;
	u64 rate;
	u64 idle_timeout;
	u64 streams;
	u64 reconnect; /* 0 is never */
	struct sgen_address accept_from;
	u64 persist;
	u64 hello;
	char cpus[SGEN_SETTING_TEXT];
	u64 datapath;
	u64 batch;
	u64 zerocopy;
	u64 copybreak;
	u64 frags;
	u64 checksum;
	u64 gso;
	u64 gro;
	u64 header;
	u64 first_sequence;
	u64 payload;
	char file[SGEN_SETTING_TEXT];
	u64 verify;
	u64 sndbuf;
	u64 rcvbuf;
	u64 nodelay;
	u64 cork;
	u64 mss;
	char congestion[IFNAMSIZ];
	u64 tos;
	u64 ttl;
	u64 mark;
	u64 dccp_ccid;
	u64 dccp_service;
};

enum sgen_setting_type {
	SGEN_CHOICE, /* u64: one of the words */
	SGEN_NUMBER, /* u64: a quantity in range, or one of the words */
	SGEN_ADDRESS,
	SGEN_NAME, /* char[IFNAMSIZ] */
	SGEN_CPULIST, /* char[SGEN_SETTING_TEXT] */
	SGEN_PATH, /* likewise */
};

/* Lists end with a NULL name.  The first name for a value is the one shown. */
struct sgen_word {
	const char *name;
	u64 value;
};

struct sgen_socket_option {
	int level;
	int name;
	enum {
		SGEN_AS_INT,
		SGEN_AS_BYTE,
		SGEN_AS_BE32,
	} encoding;
};

struct sgen_setting {
	const char *name;
	const char *help;
	const char *initial;
	size_t offset;
	enum sgen_setting_type type;
	enum sgen_unit unit;
	u64 min;
	u64 max;
	const struct sgen_word *words;
	/* A mask of protocols, or 0 for all.  Read it through sgen_setting_applies(). */
	unsigned int only;
	/* It is too late for this once a socket is connected or listening. */
	bool at_creation;
	/* It names something on the local host, so no remote client may set it. */
	bool local;
	struct sgen_socket_option option;
	int ipv6_option;
	int sctp_option; /* what stands for a TCP option there */
};

enum sgen_setting_id {
#define SGEN_SETTING(name, ...) SGEN_SETTING_##name,
#include "settings_table.h"
	SGEN_SETTINGS
};

extern const struct sgen_setting sgen_setting_table[SGEN_SETTINGS];
/* The same booleans, shown as 0 and 1, or as off and on */
extern const struct sgen_word sgen_flag_words[], sgen_switch_words[];

void sgen_settings_init(struct sgen_settings *settings);
void sgen_setting_reset(struct sgen_settings *settings, enum sgen_setting_id id);
/* Leaves @settings as they were if @text is refused. */
int sgen_setting_parse(struct sgen_settings *settings, enum sgen_setting_id id, const char *text,
		       struct sgen_error *error);
/* Returns @text, which then parses back to the same value. */
char *sgen_setting_format(const struct sgen_settings *settings, enum sgen_setting_id id,
			  char text[SGEN_SETTING_TEXT]);
bool sgen_setting_is_set(const struct sgen_settings *settings, enum sgen_setting_id id);
bool sgen_setting_applies(enum sgen_protocol_id protocol, enum sgen_setting_id id);

static inline const void *sgen_setting_value(const struct sgen_settings *settings,
					     enum sgen_setting_id id)
{
	return (const char *)settings + sgen_setting_table[id].offset;
}

/* Is it too late for this setting once the flow's sockets exist? */
static inline bool sgen_setting_makes_sockets(enum sgen_setting_id id)
{
	return sgen_setting_table[id].at_creation || id == SGEN_SETTING_connect ||
	       id == SGEN_SETTING_listen;
}

static inline const struct sgen_protocol *sgen_protocol_of(const struct sgen_settings *settings)
{
	return &sgen_protocol_table[settings->protocol];
}

static inline const struct sgen_role_traits *sgen_role_of(const struct sgen_settings *settings)
{
	return &sgen_role_table[settings->role];
}

static inline bool sgen_initiates(const struct sgen_settings *settings)
{
	return sgen_role_of(settings)->initiates;
}

/* Such an end gets a large receive buffer. */
static inline bool sgen_takes_datagram_bursts(const struct sgen_settings *settings)
{
	return !sgen_protocol_of(settings)->reliable &&
	       (!sgen_initiates(settings) || settings->depth > 1);
}

/* Is this either end of a request/response test? */
static inline bool sgen_is_rr(const struct sgen_settings *settings)
{
	return sgen_role_of(settings)->sends && sgen_role_of(settings)->receives;
}

/* Explain why the `file` at @path cannot be used; -ESPIPE if it is the wrong kind. */
int sgen_file_failed(const char *path, int code, struct sgen_error *error);
/* NULL past the last one */
const char *sgen_datapath_name(u64 datapath);

#endif
