// SPDX-License-Identifier: GPL-2.0
/* Targets that are a command, against the peers of the input.  program.c has their checks. */
#include "fuzz.h"

#define COMMAND(name, words)                             \
	static void fuzz_##name(char *input, size_t len) \
	{                                                \
		run_program(words);                      \
	}                                                \
	TARGET(name)

COMMAND(command_line, "")
COMMAND(server, "serve")
COMMAND(iperf3, "iperf3")
COMMAND(nttcp, "nttcp")
COMMAND(ttcp, "ttcp")
/* These are several commands each, so their seeds name one. */
COMMAND(iperf2, "")
COMMAND(lmbench, "")

/* The parts are the near agent, the far one, and then the observers. */
static void fuzz_runner(char *input, size_t len)
{
	/* A matrix would take its own workers' words on trust. */
	mock_system.forks = true;
	run_program(strncmp(input, "COMPARE=", strlen("COMPARE=")) ? "run" : "compare");
}

TARGET(runner)
