# SPDX-License-Identifier: GPL-2.0

O ?= ../../build/unit
CFLAGS ?= -O1 -g
include ../sanitized.mk

objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c) $(filter-out tools/cli/main.c,$(product_sources)))

$(O)/unit: $(objects)
	$(CC) $(CFLAGS) -o $@ $^ -lcmocka $(LDLIBS)

$(O)/codec.o: override CPPFLAGS += -DSAMPLES='"$(abspath ../host/samples)"'

needs:
	@../../scripts/need.sh tool unit

run: $(O)/unit
	$<

include ../../tools/host/bpf/loader.mk
-include $(objects:.o=.d)
.PHONY: needs run
