# SPDX-License-Identifier: GPL-2.0

O ?= ../../build/unit
CFLAGS ?= -O1 -g
override CPPFLAGS += -D_GNU_SOURCE -I../../tools -I../../tools/include -I../../kmod
override CFLAGS += -std=gnu11 -funsigned-char -pthread -fsanitize=address,undefined \
		   -fno-sanitize-recover=all -Wall -Wextra -Wno-unused-parameter \
		   -Wno-missing-field-initializers

core := $(wildcard ../../kmod/core/*.c)
tool := $(filter-out %/tools/main.c,$(wildcard ../../tools/*.c ../../tools/*/*.c ../../tools/*/*/*.c))
objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c) $(core:../../%=%) $(tool:../../%=%))

$(O)/unit: $(objects)
	$(CC) $(CFLAGS) -o $@ $^ -lcmocka -ljansson -lmnl -lsodium -lm

vpath %.c ../..
$(O)/%.o: %.c | needs
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

needs:
	@../../scripts/need.sh tool unit

run: $(O)/unit
	$<

-include $(objects:.o=.d)
.PHONY: needs run
