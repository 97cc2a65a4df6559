// SPDX-License-Identifier: GPL-2.0
/* An agent that trusts its runner, as over ssh.  The first part is the runner. */
#include "agent/agent.h"
#include "fuzz.h"

static void fuzz_agent(char *input, size_t len)
{
	int fd = mock_open_part(), tests;
	struct sgen_error error;
	struct channel channel;

	channel_init(&channel, fd, fd, REQUEST_LIMIT, CONTROL_SILENCE_NS);
	tests = agent_serve(&channel, NULL, &error);
	if (getenv("VERBOSE"))
		printf("%d %s\n", tests, tests < 0 ? error.text : "tests");
	explained(min(tests, 0), &error);
	channel_close(&channel);
}

TARGET(agent)
