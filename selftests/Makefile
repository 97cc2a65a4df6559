# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .
CFLAGS ?= -O2 -g
override CFLAGS += -D_GNU_SOURCE -pthread -Wall -Wextra

# Named as in the kernel's lib.mk
TEST_PROGS := $(filter-out lib%.sh,$(wildcard *.sh))
TEST_GEN_FILES := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *.c))

all: $(TEST_GEN_FILES)

$(TEST_GEN_FILES): $(OUTPUT)/%: %.c $(wildcard *.h)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

emit_tests:
	@printf '%s\n' $(TEST_PROGS)

# On this machine, which needs root and the module
run_tests: all
	@./run $(TEST_PROGS)

clean:
	$(RM) $(TEST_GEN_FILES)

.PHONY: all emit_tests run_tests clean
