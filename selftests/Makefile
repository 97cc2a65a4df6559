# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
override CFLAGS += -D_GNU_SOURCE -Wall -Wextra

# Named as in the kernel's lib.mk
TEST_PROGS := $(filter-out lib%.sh,$(wildcard *.sh))
TEST_GEN_FILES := peer

all: $(TEST_GEN_FILES)

emit_tests:
	@printf '%s\n' $(TEST_PROGS)

# On this machine, which needs root and the module
run_tests: all
	@./run $(TEST_PROGS)

clean:
	$(RM) $(TEST_GEN_FILES)

.PHONY: all emit_tests run_tests clean
