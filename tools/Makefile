# SPDX-License-Identifier: GPL-2.0

O ?= ../build/tools
PROGRAM ?= sockgen
STATIC ?= ../build/static/sockgen
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# As in the kernel: operations ignore arguments, and tables leave fields zero.
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	    -Wmissing-prototypes -Wformat=2
override CPPFLAGS += -D_GNU_SOURCE -I. -Iinclude -I../kmod
override CFLAGS += -std=gnu11 -funsigned-char -pthread $(WARNINGS)
override LDLIBS += -ljansson -lmnl -lsodium -lm

sources := $(filter-out host/bpf/%,$(wildcard */*.c */*/*.c))
core := $(wildcard ../kmod/core/*.c ../kmod/core/*/*.c)
objects := $(sources:%.c=$(O)/%.o) $(core:../kmod/%.c=$(O)/%.o)

$(PROGRAM): $(objects)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

static: $(STATIC)

# A folder given with -L comes before the compiler's own.
$(STATIC): $(objects) $(O)/packaging/static_lookup.o
	@mkdir -p $(@D)
	CC="$(CC)" ../packaging/libmnl.sh $(O)/libmnl
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -L$(O)/libmnl -o $@ $^ $(LDLIBS)

vpath %.c ../kmod ..
$(O)/%.o: %.c | needs
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# This machine's packages are of no use to a compiler for another.
processor = $(firstword $(subst -, ,$(shell $(1) -dumpmachine 2>/dev/null)))
NEEDS ?= $(if $(filter-out $(call processor,gcc),$(call processor,$(CC))),no)

needs:
	@test "$(NEEDS)" = no || ../scripts/need.sh tool

objects: $(objects)

# The static program is for --deploy; once it has been built, it is kept up to date.
install: $(PROGRAM) $(wildcard $(STATIC))
	install -D $(PROGRAM) "$(DESTDIR)$(PREFIX)/bin/sockgen"
	install -t "$(DESTDIR)$(PREFIX)/bin" sockgen-bisect
	test ! -e $(STATIC) || install $(STATIC) "$(DESTDIR)$(PREFIX)/bin/sockgen-static"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/sockgen/report" report/*.py report/*.css

clean:
	$(RM) -r $(PROGRAM) $(STATIC) $(O)

include host/bpf/loader.mk
-include $(objects:.o=.d)
.PHONY: static needs objects install clean
