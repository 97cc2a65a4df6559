// SPDX-License-Identifier: GPL-2.0
/* ttcp's command line */
#include <getopt.h>

#include "ttcp.h"

/* A number, or up to four characters as RFC 4340 spells service codes */
static int take_service(const char *word, u64 *code, struct sgen_error *error)
{
	size_t len = strlen(word), i;

	if (isdigit(*word))
		return flag_number("-c", word, SGEN_UNIT_NUMBER, 0, U32_MAX - 1, code, error);
	if (len > sizeof(u32))
		return sgen_fail(error, -EINVAL,
				 "-c: '%.40s' is not a service code: a number, or up to 4 characters",
				 word);
	for (*code = 0, i = 0; i < sizeof(u32); i++)
		*code = *code << 8 | (i < len ? word[i] : ' ');
	return 0;
}

static int take_flag(struct ttcp *ttcp, int key, char **argv, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	const char flag[] = { '-', key, '\0' };

	switch (key) {
	case 't':
	case 'r':
		ttcp->transmits = key == 't';
		return 0;
	case 'u':
	case 'c':
		if (settings->protocol == (key == 'u' ? SGEN_DCCP : SGEN_UDP))
			return sgen_fail(error, -EINVAL, "choose one of -u and -c");
		settings->protocol = key == 'u' ? SGEN_UDP : SGEN_DCCP;
		return optarg ? take_service(optarg, &settings->dccp_service, error) : 0;
	case 's':
		ttcp->pattern = !ttcp->pattern;
		return 0;
	case 'v':
		ttcp->verbose = true;
		return 0;
	case 'B':
		ttcp->whole_blocks = true;
		return 0;
	case 'D':
		settings->nodelay = 1;
		return 0;
	case 'T':
		settings->zerocopy = SGEN_ZEROCOPY_OFF;
		return 0;
	case 'f':
		ttcp->unit = *optarg;
		if (!*optarg || !strchr("kKmMgG", *optarg))
			return sgen_fail(error, -EINVAL, "-f: '%.40s' is not one of k K m M g G",
					 optarg);
		return 0;
	case 'p':
		return flag_port(ttcp->local, optarg, error);
	case 'l':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 1, SGEN_SIZE_MAX, &settings->size,
				   error);
	case 'n':
		return flag_number(flag, optarg, SGEN_UNIT_COUNT, 1, U32_MAX, &ttcp->buffers,
				   error);
	case 'b':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 0, SZ_512M, &ttcp->socket_buffer,
				   error);
	case 'A':
	case 'O':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 0, SGEN_SIZE_MAX,
				   key == 'A' ? &ttcp->alignment : &ttcp->offset, error);
	default:
		return flag_refuse(key, argv, error);
	}
}

int ttcp_parse(struct ttcp *ttcp, int argc, char **argv, struct sgen_error *error)
{
	int key;

	while ((key = flag_next(argc, argv, ":rstuvBDTc::b:f:l:n:p:A:O:")) != -1)
		if (take_flag(ttcp, key, argv, error))
			return error->code;
	if (ttcp->transmits && optind == argc)
		return sgen_fail(error, -EINVAL, "-t needs a host");
	if (ttcp->transmits)
		ttcp->host = argv[optind++];
	if (optind < argc)
		return sgen_fail(error, -EINVAL,
				 "'%.40s' is one word too many; only -t takes a host",
				 argv[optind]);
	return 0;
}
