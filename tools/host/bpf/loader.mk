# SPDX-License-Identifier: GPL-2.0
#
# The BPF program becomes a header, which is the same for any little-endian machine.  With
# libbpf's loader the kernel does the relocation, so the tool neither links libbpf nor
# spends the start of each run parsing the kernel's BTF.

CLANG ?= clang
HOSTCC ?= gcc
bpf_folder := $(dir $(lastword $(MAKEFILE_LIST)))
override CPPFLAGS += -isystem $(O)/bpf

$(O)/bpf/make_loader: $(bpf_folder)make_loader.c | needs
	@mkdir -p $(@D)
	$(HOSTCC) -Wall -o $@ $< -lbpf

$(O)/bpf/%.loader.h: $(bpf_folder)%.c $(bpf_folder)%.h $(O)/bpf/make_loader
	$(CLANG) -target bpf -O2 -g -Wall -fno-strict-aliasing -fdebug-prefix-map="$(CURDIR)"=. \
		-idirafter /usr/include/$(shell $(HOSTCC) -print-multiarch) -c -o $(@D)/$*.o $<
	$(O)/bpf/make_loader $(@D)/$*.o >$@.new
	mv $@.new $@

$(O)/host/drop_trace.o $(O)/tools/host/drop_trace.o: $(O)/bpf/drop_counter.loader.h
