/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A machine in memory.  The product's calls to a function NAME go to __wrap_NAME, if there
 * is one here.  Its clock jumps over every wait, and its peers and files say what the input
 * does; Documentation/fuzzing.rst has the notation.
 */
#ifndef SGEN_FUZZ_MOCK_H
#define SGEN_FUZZ_MOCK_H

#include <sys/epoll.h>

#include "core/address.h"
#include "lib/os.h"

#define expect(promise) ((promise) ? (void)0 : broken_promise(__FILE__, __LINE__, #promise))
void __attribute__((noreturn)) broken_promise(const char *file, int line, const char *promise);

/* script.c */

/* A script is bytes and these. */
enum {
	SCRIPT_SPACE = U8_MAX + 1, /* ends a word; else it is a byte too */
	SCRIPT_LINE_END, /* ends a datagram; else it is a byte too */
	SCRIPT_TURN,
	SCRIPT_PAUSE,
	SCRIPT_PART_END,
};

struct script {
	const u16 *next;
	const u16 *end;
};

void script_load(const char *input, size_t len);
void script_free(void);
bool script_has_parts(void);
/* The input's next part; an empty one after the last */
struct script script_part(void);
/* The next word of the first part; or NULL, after which script_part() gives the second. */
char *script_word(void);
/* Up to a turn or a pause, or for a @datagram to the line's end.  Returns the length. */
size_t script_read(struct script *script, void *data, size_t room, bool datagram);
/* All the bytes that are left, with a NUL after them, for the caller to free */
char *script_text(struct script script, size_t *len);

/* descriptors.c */

#define MOCK_PEER_PORT 40000

struct mock_file {
	enum {
		MOCK_STREAM,
		MOCK_DATAGRAMS,
		MOCK_LISTENER,
		MOCK_EPOLL,
		MOCK_ALARM,
	} kind;
	struct script script;
	bool has_script;
	bool written; /* since the script's last turn */
	u64 resume_ns; /* when a pause ends, or an alarm goes off */

	int domain;
	struct sgen_address local;
	struct sgen_address peer; /* once it is connected */
	u64 received; /* bytes, less those that went back to an unproved source */

	struct mock_file *watcher;
	struct epoll_event event;
	const u16 *edge; /* where the script was when the watcher was last told */
};

extern u64 mock_now;

void mock_begin(const char *input, size_t len);
void mock_end(void);
/* Returns the descriptor, or -1 with errno set. */
int mock_open(const struct mock_file *file);
/* NULL, with errno set, unless it is open */
struct mock_file *mock_file(int fd);
/* A stream of the input's next part */
int mock_open_part(void);
ssize_t mock_receive(int fd, void *data, size_t room, int flags);
ssize_t __wrap_write(int fd, const void *data, size_t len);
int __wrap_close(int fd);

/* sockets.c */

/* Every client has this address. */
struct sgen_address mock_client(int domain);

/* system.c */

struct mock_system {
	const char *variables[4];
	bool has_proc; /* files in /proc are parts of the input */
	bool forks; /* there is never a child, but the parent is told of one */
	bool serves;
};

extern struct mock_system mock_system;

/* @word is NAME=VALUE. */
void mock_set_variable(const char *word);

static inline int mock_fail(int code)
{
	errno = code;
	return -1;
}

#endif
