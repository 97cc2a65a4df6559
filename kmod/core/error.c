// SPDX-License-Identifier: GPL-2.0
#include "error.h"

/* The kernel has no strerror(), and both engines should use the same words. */
static const char *const meanings[] = {
	[EACCES] = "permission denied",
	[EADDRINUSE] = "address already in use",
	[EADDRNOTAVAIL] = "address not available on this machine",
	[EAFNOSUPPORT] = "address family not supported",
	[EAGAIN] = "resource temporarily unavailable",
	[ECONNABORTED] = "connection aborted",
	[ECONNREFUSED] = "connection refused",
	[ECONNRESET] = "connection reset by peer",
	[EBADRQC] = "the peer has no such DCCP service code",
	[EHOSTDOWN] = "host is down",
	[EHOSTUNREACH] = "no route to host",
	[EINTR] = "interrupted",
	[EINVAL] = "invalid argument",
	[EIO] = "input/output error",
	[EMFILE] = "too many open files",
	[EMSGSIZE] = "message too long for the path",
	[ENETDOWN] = "network is down",
	[ENETUNREACH] = "network is unreachable",
	[ENFILE] = "too many open files in the system",
	[ENOBUFS] = "no buffer space available",
	[ENODEV] = "no such device",
	[ENOENT] = "not known to this kernel",
	[ENOMEM] = "out of memory",
	[ENOPROTOOPT] = "option not available",
	[ENOTCONN] = "socket is not connected",
	[EOPNOTSUPP] = "operation not supported",
	[EPERM] = "operation not permitted",
	[EPIPE] = "connection closed by peer",
	[EPROTO] = "protocol error",
	[EPROTONOSUPPORT] = "protocol not supported",
	[ESHUTDOWN] = "connection closed by peer",
	[ETIMEDOUT] = "timed out",
};

char *sgen_mask_controls(char *text, const char *spared)
{
	char *c;

	for (c = text; *c; c++) {
		/* U+0080 to U+009F are controls too. */
		if ((u8)c[0] == 0xc2 && ((u8)c[1] & 0xe0) == 0x80)
			memset(c, '?', 2);
		else if (((u8)*c < ' ' || *c == '\x7f') && !strchr(spared, *c))
			*c = '?';
	}
	return text;
}

static __printf(3, 0) void record(struct sgen_error *error, int code, const char *format,
				  va_list args)
{
	error->code = code;
	vsnprintf(error->text, sizeof(error->text), format, args);
	/* The text may quote any input, and must stay one harmless line. */
	sgen_mask_controls(error->text, "");
}

int sgen_fail(struct sgen_error *error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(error, code, format, args);
	va_end(args);
	return code;
}

int sgen_fail_errno(struct sgen_error *error, int code, const char *format, ...)
{
	unsigned int number = -code;
	va_list args;
	size_t room;
	char *end;

	va_start(args, format);
	record(error, code, format, args);
	va_end(args);

	end = error->text + strlen(error->text);
	room = error->text + sizeof(error->text) - end;
	if (number < ARRAY_SIZE(meanings) && meanings[number])
		scnprintf(end, room, ": %s", meanings[number]);
	else
		scnprintf(end, room, ": errno %u", number);
	return code;
}
