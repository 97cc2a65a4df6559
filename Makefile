# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
# The guests' kernels; see selftests/vm/kernel.sh
STOCK := $(shell selftests/vm/kernel.sh --stock)
NEWEST := $(lastword $(STOCK))
# quick, ci or all
DEPTH ?= quick
KERNELS ?= $(if $(filter quick,$(DEPTH)),$(NEWEST),$(STOCK))
# Each kernel's guests; Debian's i386 kernel has no NUMA, and the debug ones no isolation.
# A developer's tree may have neither.
suites = $(1) $(addprefix numa-,$(filter $(STOCK) rt debug 7.3 uml host,$(1))) $(addprefix isolated-,$(filter $(STOCK),$(1)))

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
	@NICS=testnic selftests/vm/run.sh $(lastword $(KERNELS)) \
		sh -c 'selftests/bench/bench.sh demo && selftests/bench/demo_qualify.sh'

# PARTS narrows it.  With a PEER it runs on this machine itself, as root.
BENCH = selftests/bench/bench.sh
GUEST = TIME_LIMIT=7200 selftests/vm/run.sh $(lastword $(KERNELS))
BENCH_VARIABLES = ROUNDS SECONDS_EACH ONLY SIZES STREAMS PROFILED FUNCTIONS
BENCH_SETTINGS = $(foreach name,$(BENCH_VARIABLES),$(if $($(name)),'$(name)=$(value $(name))'))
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
	@$(MAKE) -s bench-nics bench-costs bench-instructions
endif
endif

# The driver of two cabled cards, and qualify's options
NIC ?= virtio_net
qualify: guest-programs
	@NICS=$(NIC) $(GUEST) bash -c \
		'. selftests/lib.sh; sockgen qualify --loop "$$(nic_ports $(NIC) | tr " " ,)" "$$@"' \
		qualify $(OPTIONS)

bench-nics: guest-programs
	@set -e; for nic in $(BENCH_NICS); do \
		NICS=$$nic $(GUEST) env NIC=$$nic $(BENCH_SETTINGS) $(BENCH) $(or $(PARTS),nic); done
	@set -e; for nic in $(BENCH_OTHER_NICS); do \
		NICS=$$nic $(GUEST) env NIC=$$nic $(BENCH_SETTINGS) $(BENCH) brief; done

bench-costs: guest-programs
	@scripts/need.sh profile
	@PROGRAMS=perf $(GUEST) env $(BENCH_SETTINGS) $(BENCH) $(or $(PARTS),profile profile-streams)

bench-instructions: guest-programs
	@ICOUNT=1 $(GUEST) env $(BENCH_SETTINGS) $(BENCH) $(or $(PARTS),instructions)

bench-native: guest-programs
	@TIME_LIMIT=1800 selftests/vm/run.sh uml env $(BENCH_SETTINGS) $(BENCH) $(or $(PARTS),native)

test: guest-programs unit
	@scripts/need.sh report
	@DEPTH=$(DEPTH) selftests/vm/test.sh unit local $(call suites,$(KERNELS))

test-debug: guest-programs
	@selftests/vm/test.sh $(call suites,debug 7.3)

test-all: cross
	@$(MAKE) -s test DEPTH=all KERNELS="$(STOCK) rt i386 debug 7.3"
	@$(MAKE) -s soak

soak: guest-programs
	@FOR_TESTS=1 TIME_LIMIT=2400 selftests/vm/run.sh $(NEWEST) \
		env SOAK_SECONDS=1800 CASES=memory selftests/soak.sh

cross:
	@selftests/vm/cross.sh i386
	@selftests/vm/cross.sh arm64

lint:
	@scripts/lint.sh

clean:
	$(RM) -r build
	$(MAKE) -C tools clean
	$(MAKE) -C selftests clean
	test ! -e $(KDIR)/Makefile || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

.PHONY: module tools guest-programs unit demo qualify bench bench-nics bench-costs
.PHONY: bench-instructions bench-native test test-debug test-all soak cross lint clean

include scripts/install.mk
