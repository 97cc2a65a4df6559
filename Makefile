# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
# The guests' kernels: any of 6.1, 6.12, debug and host
KERNELS ?= $(shell selftests/vm/kernel.sh --stock)
# These need no module, so no guest.
HOST_TESTS := $(basename $(notdir $(filter-out selftests/host/lib%,$(wildcard selftests/host/*.sh))))

module:
	@test -e $(KDIR)/Makefile || { \
		echo "There are no kernel headers in $(KDIR): install them, or set KDIR." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	@$(MAKE) -s -C tools

guest-programs: tools
	@scripts/need.sh module guest
	@$(MAKE) -s -C selftests

unit:
	@$(MAKE) -s -C selftests/unit

demo: guest-programs
	@selftests/vm/run.sh $(lastword $(KERNELS)) selftests/bench/bench.sh demo

bench: guest-programs
	@TIME_LIMIT=1800 selftests/vm/run.sh $(lastword $(KERNELS)) selftests/bench/bench.sh

test: guest-programs unit
	@scripts/need.sh report
	@selftests/vm/test.sh unit $(HOST_TESTS) $(KERNELS)

test-debug: guest-programs
	@selftests/vm/test.sh debug

lint:
	@scripts/lint.sh

clean:
	$(RM) -r build
	$(MAKE) -C tools clean
	$(MAKE) -C selftests clean
	test ! -e $(KDIR)/Makefile || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

.PHONY: module tools guest-programs unit demo bench test test-debug lint clean
