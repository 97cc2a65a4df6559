# SPDX-License-Identifier: GPL-2.0
#
# How unit/ and fuzz/ compile the core and the tool, with ASan and UBSan, into $(O)

override CPPFLAGS += -D_GNU_SOURCE -I../../tools -I../../tools/include -I../../kmod
override CFLAGS += -std=gnu11 -funsigned-char -pthread -fsanitize=address,undefined \
		   -fno-sanitize-recover=all -Wall -Wextra -Wno-unused-parameter \
		   -Wno-missing-field-initializers
LDLIBS := -ljansson -lmnl -lsodium -lm

# From the top of the tree
product_sources := $(subst ../../,,$(wildcard ../../kmod/core/*.c ../../kmod/core/*/*.c \
		     ../../tools/*/*.c ../../tools/*/*/*.c))
product_sources := $(filter-out tools/host/bpf/%,$(product_sources))

vpath %.c ../..
$(O)/%.o: %.c | needs
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
