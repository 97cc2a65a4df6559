# SPDX-License-Identifier: GPL-2.0

O ?= ../../build/fuzz
SECONDS_EACH ?= 30
TARGETS ?= $(basename $(notdir $(wildcard seeds/*.txt)))
CC = clang
CFLAGS ?= -O1 -gline-tables-only
include ../sanitized.mk
# Some compilers fortify by default, and would then call the mocked functions by other names.
override CPPFLAGS += -U_FORTIFY_SOURCE -I.
override CFLAGS += -Wno-implicit-const-int-float-conversion

# mock/engine.c stands in for the user engine and its threads.
product := $(patsubst %.c,$(O)/%.o,$(filter-out tools/engine/user%,$(product_sources)))
mocks := $(patsubst %.c,$(O)/%.o,$(wildcard mock/*.c))
harness := $(patsubst %.c,$(O)/%.o,$(wildcard *.c targets/*.c))

$(O)/fuzz: $(O)/product.o $(mocks) $(harness)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

# Linked on its own first, so that its calls go to the mocks and libFuzzer's do not.
$(O)/product.o: $(product) $(mocks) harmless.txt
	$(LD) -r -o $@ $(product) $$(nm $(mocks) | sed -n 's/.* T __wrap_/--wrap=/p')
	@! nm -u $@ | awk '{ print $$2 }' | grep -vxEf harmless.txt >&2 || { \
		echo "Give each of those a mock, or a place in harmless.txt." >&2; exit 1; }

# Only the product counts as coverage.
$(product): override CFLAGS += -fsanitize=fuzzer-no-link
$(O)/tools/cli/main.o: override CPPFLAGS += -Dmain=sockgen_main

needs:
	@../../scripts/need.sh tool fuzz

run: $(O)/fuzz
	@status=0; for target in $(TARGETS); do \
		FUZZ=$< ./run.sh $$target -max_total_time=$(SECONDS_EACH) || status=1; \
	done; exit $$status

include ../../tools/host/bpf/loader.mk
-include $(product:.o=.d) $(mocks:.o=.d) $(harness:.o=.d)
.DELETE_ON_ERROR:
.PHONY: needs run
