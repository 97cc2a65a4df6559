/* SPDX-License-Identifier: GPL-2.0 */
/* What `serve` lets a stranger do */
#ifndef SGEN_AGENT_GUARD_H
#define SGEN_AGENT_GUARD_H

#include "engine/engine.h"

#define KEY_SIZE 32
#define NONCE_SIZE 16
#define PROOF_TEXT 65
#define ALLOWED_MAX 64

struct key {
	bool present;
	u8 bytes[KEY_SIZE];
};

struct guard {
	u64 max_duration_ns;
	u64 max_rate; /* 0: none */
	u64 max_streams;
	u64 max_clients;
	u64 max_memory;
	u64 max_size;
	bool allows_driver;
	struct {
		struct sgen_address address;
		u32 bits;
	} allowed[ALLOWED_MAX];
	u32 allowed_count;
};

extern const struct guard default_guard;

/* Add a comma-separated list of ADDR or ADDR/BITS. */
int guard_allow(struct guard *guard, const char *text, struct sgen_error *error);
bool guard_admits(const struct guard *guard, const struct sgen_address *client);
int guard_check_client(const struct guard *guard, const struct sgen_address *client,
		       struct sgen_error *error);
/*
 * For each of a test's @flows in turn; @rate adds up what they send.  It may give
 * a datagram socket a smaller buffer than usual.
 */
int guard_check(const struct guard *guard, struct sgen_settings *settings, u32 flows, double *rate,
		struct sgen_error *error);

int guard_check_duration(const struct guard *guard, double ns, struct sgen_error *error);
/* The least time that an initiator with these settings will run for; 0 if it is not known */
double expected_ns(const struct sgen_settings *settings);

/* A NULL @path leaves the key absent. */
int key_load(struct key *key, const char *path, struct sgen_error *error);
/* What shows that the key is known, without showing the key */
void key_prove(const struct key *key, const char *nonce, char proof[PROOF_TEXT]);
bool key_is_proved(const struct key *key, const char *nonce, const char *proof);

#endif
