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

# PARTS narrows it.  With a PEER it runs on this machine itself, as root.
BENCH = selftests/bench/bench.sh
GUEST = TIME_LIMIT=7200 selftests/vm/run.sh $(lastword $(KERNELS))
BENCH_SETTINGS = $(foreach name,ROUNDS SECONDS_EACH ONLY,$(if $($(name)),'$(name)=$($(name))'))
# The first cards get the main works, and the rest a short comparison.
BENCH_NICS ?= virtio_net e1000e
BENCH_OTHER_NICS ?= e1000 e100 tulip pcnet32 8139cp

ifdef PEER
bench: tools
	@$(BENCH) $(PARTS)
else
bench: guest-programs
	@$(GUEST) env $(BENCH_SETTINGS) $(BENCH) $(PARTS)
ifndef PARTS
	@$(MAKE) -s bench-nics bench-costs
endif
endif

bench-nics: guest-programs
	@set -e; for nic in $(BENCH_NICS); do \
		NICS=$$nic $(GUEST) env NIC=$$nic $(BENCH_SETTINGS) $(BENCH) nic; done
	@set -e; for nic in $(BENCH_OTHER_NICS); do \
		NICS=$$nic $(GUEST) env NIC=$$nic $(BENCH_SETTINGS) $(BENCH) brief; done

bench-costs: guest-programs
	@scripts/need.sh profile
	@PROGRAMS=perf $(GUEST) $(BENCH) profile
	@ICOUNT=1 $(GUEST) env ROUNDS=1 $(BENCH) instructions

test: guest-programs unit
	@scripts/need.sh report
	@selftests/vm/test.sh unit $(HOST_TESTS) numa $(KERNELS)

test-debug: guest-programs
	@selftests/vm/test.sh debug

lint:
	@scripts/lint.sh

clean:
	$(RM) -r build
	$(MAKE) -C tools clean
	$(MAKE) -C selftests clean
	test ! -e $(KDIR)/Makefile || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

.PHONY: module tools guest-programs unit demo bench bench-nics bench-costs test test-debug lint clean
