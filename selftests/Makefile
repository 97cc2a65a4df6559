# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .
CFLAGS ?= -O2 -g
override CFLAGS += -D_GNU_SOURCE -pthread -Wall -Wextra

# Named as in the kernel's lib.mk
TEST_PROGS := $(filter-out lib%.sh,$(wildcard *.sh))
TEST_GEN_FILES := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *.c))
TEST_FILES := $(wildcard lib*.sh) run settings config bench

all: $(TEST_GEN_FILES)

$(TEST_GEN_FILES): $(OUTPUT)/%: %.c $(wildcard *.h)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

emit_tests:
	@printf '%s\n' $(TEST_PROGS)

# On this machine, which needs root and the module
run_tests: all
	@./run $(TEST_PROGS)

# A collection of a kselftest tree, which may hold others.  KSRC is a kernel's source,
# for its runner.  The tests look for the manual, and for a MODULE to load again, one
# level above themselves.
list = $(INSTALL_PATH)/kselftest-list.txt
runner = $(KSRC)/tools/testing/selftests

install: all
	$(if $(INSTALL_PATH),,$(error Set INSTALL_PATH to the folder for the kselftest tree))
ifdef KSRC
	@test -e "$(runner)/run_kselftest.sh" || { \
		echo "KSRC is not a kernel's source: there is no $(runner)/run_kselftest.sh" >&2; \
		exit 1; }
	install -D -t "$(INSTALL_PATH)" "$(runner)/run_kselftest.sh"
	install -D -t "$(INSTALL_PATH)/kselftest" "$(runner)"/kselftest/*.sh "$(runner)"/kselftest/*.pl
endif
	mkdir -p "$(INSTALL_PATH)/sockgen"
	cp -RL $(TEST_PROGS) $(TEST_GEN_FILES) $(TEST_FILES) "$(INSTALL_PATH)/sockgen"
	install -D -m 644 -t "$(INSTALL_PATH)/Documentation" ../Documentation/*.rst
	$(if $(MODULE),install -m 644 "$(MODULE)" "$(INSTALL_PATH)/sockgen.ko")
	test ! -e "$(list)" || sed -i '/^sockgen:/d' "$(list)"
	printf 'sockgen:%s\n' $(TEST_PROGS) >>"$(list)"

clean:
	$(RM) $(TEST_GEN_FILES)

.PHONY: all emit_tests run_tests install clean
