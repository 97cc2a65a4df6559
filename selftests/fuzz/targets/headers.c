// SPDX-License-Identifier: GPL-2.0
/* One datagram as every header, and as a notice.  Each gets a buffer of exactly its length. */
#include "core/header.h"
#include "fuzz.h"

static void as_header(const struct sgen_header *header, const char *datagram)
{
	u8 *head = memcpy(allocate(header->len), datagram, header->len);
	struct sgen_stamp stamp, again;

	if (header->read(head, &stamp)) {
		memset(head, 0, header->len);
		header->write(head, &stamp);
		expect(header->read(head, &again));
		expect(again.sequence == stamp.sequence && again.seconds == stamp.seconds &&
		       again.microseconds == stamp.microseconds);
	}
	free(head);
}

static void as_notice(const char *datagram, size_t len)
{
	u8 *head = memcpy(allocate(len), datagram, len), wire[SGEN_NOTICE_SIZE];
	struct sgen_notice notice;

	if (sgen_notice_read(head, len, &notice)) {
		sgen_notice_write(wire, &notice);
		expect(len == sizeof(wire) && !memcmp(wire, head, len));
	}
	free(head);
}

static void fuzz_headers(char *input, size_t len)
{
	struct script part = script_part();
	char datagram[2 * SGEN_HEAD_SIZE];
	enum sgen_header_id id;

	len = min(script_read(&part, datagram, sizeof(datagram), true), sizeof(datagram));
	for (id = 0; id <= SGEN_HEADER_LMBENCH; id++)
		if (sgen_header_table[id].len && len >= sgen_header_table[id].len)
			as_header(&sgen_header_table[id], datagram);
	as_notice(datagram, len);
}

TARGET(headers)
