// SPDX-License-Identifier: GPL-2.0
/*
 * Keep two idle probes on skb:kfree_skb, from a process in the background.
 *
 * The kernel patches its code for a tracepoint's first probe and for its second, and an
 * emulated CPU can miss a patch.  With these in place, sockgen's probes need none.
 */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static void attach_probe(void)
{
	static const struct bpf_insn nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static const char licence[] = "GPL", tracepoint[] = "kfree_skb";
	static union bpf_attr load, attach;

	load.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	load.insns = (uintptr_t)nothing;
	load.insn_cnt = sizeof(nothing) / sizeof(*nothing);
	load.license = (uintptr_t)licence;
	attach.raw_tracepoint.name = (uintptr_t)tracepoint;
	attach.raw_tracepoint.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attach, sizeof(attach)) < 0)
		err(1, "cannot attach to skb:kfree_skb");
}

int main(void)
{
	attach_probe();
	attach_probe();
	if (daemon(0, 0))
		err(1, "cannot go into the background");
	return pause();
}
