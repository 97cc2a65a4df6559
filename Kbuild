# SPDX-License-Identifier: GPL-2.0

# This file's folder.  Before 6.10, $(src) is not that in a kernel built with O=.
sockgen-top := $(dir $(lastword $(MAKEFILE_LIST)))

# Outside a kernel's tree, nothing reads Kconfig.
obj-$(if $(KBUILD_EXTMOD),m,$(CONFIG_SOCKGEN)) := sockgen.o

sockgen-core := address arrivals cpulist craft error fsm header histogram \
		pacer payload placement plan run_state seq_window settings \
		size_counts sizes sockets sources stats supervisor traits \
		unique units verify
sockgen-workload := drain progress replier requester rx rx_datagram sender sink \
		    sndbuf tx tx_errors
sockgen-workload += acceptor connection connector
sockgen-parts := adopt budget configfs endpoint file flow main netns owner \
		 receive reconnect report run run_ops stream topology transport \
		 txbuf watch worker zerocopy

# The rows of kmod/core/protocol_table.h that this kernel can serve
sockgen-protocols := tcp udp
sockgen-protocols += $(if $(filter y m,$(CONFIG_IP_DCCP)),dccp)
sockgen-protocols += $(if $(CONFIG_MPTCP),mptcp)
sockgen-protocols += $(if $(filter y m,$(CONFIG_IP_SCTP)),sctp)
ccflags-y += $(sockgen-protocols:%=-DSGEN_BUILT_%)
sockgen-proto := $(sockgen-protocols) crafted frame ingress intake skb_pool \
		 udp_driver udp_ip

sockgen-y := $(sockgen-core:%=kmod/core/%.o) $(sockgen-parts:%=kmod/%.o) \
	     $(sockgen-workload:%=kmod/core/workload/%.o) \
	     $(sockgen-proto:%=kmod/proto/%.o)
ccflags-y += -I$(obj)

# Compile probes; see kmod/compat/compat.h
sockgen-probes := $(sort $(wildcard $(sockgen-top)kmod/compat/probes/*.c))

quiet_cmd_probe = PROBE   $@
      cmd_probe = for probe in $(basename $(notdir $(sockgen-probes))); do \
	if $(CC) $(c_flags) -Wno-error -fsyntax-only \
		$(sockgen-top)kmod/compat/probes/$$probe.c 2>/dev/null; then \
		echo "$(pound)define SGEN_HAVE_$$(echo $$probe | tr a-z A-Z)"; \
	fi; \
done >$@; \
if grep -q HAVE_HEADERS $@ && ! grep -q HAVE_BASELINE $@; then \
	echo "sockgen: this kernel is too old: it needs Linux 6.1, or a backport of its zero-copy sends" >&2; \
	rm $@; exit 1; \
fi

$(obj)/sgen_probed.h: $(sockgen-probes) FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(sockgen-y)): $(obj)/sgen_probed.h
targets += sgen_probed.h
clean-files += sgen_probed.h
