#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: run.sh KERNEL COMMAND...
#
# Run a command in a guest that has the module loaded, and exit as it did.  The
# guest has no network and no disk.  An oops, a warning, a leak or a hang fails.
#
# ACCEL=kvm uses KVM in place of emulation; TIME_LIMIT is in seconds.  NICS lists
# drivers: the guest gets two cards for each, cabled to one another.  One of
# them is testnic, which is a module of ours and needs no emulated card.  PEERS is a
# folder of further programs, PROGRAMS names some of this machine's, and FOLDER
# is copied to /folder.  With ICOUNT=1 the guest has one CPU, on which an
# instruction takes a nanosecond.  With NUMA=1 each CPU is a node, and the cards
# are on the second.  BOOT adds to the kernel's command line.  FOR_TESTS=1 tunes
# the guest in ways that would bias a benchmark.  WITH_RELEASE=1 adds the first
# release's tool and module.
#
# The kernel uml needs no QEMU: it is a process, with one CPU at this machine's own speed.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
name=$1
shift
accel=${ACCEL:-tcg}
limit=${TIME_LIMIT:-900}
[[ $name != */* ]] || name=$(realpath -m "$name")
build=$(realpath -m "$here/../../build/${name//\//_}")

die()
{
	echo "$*" >&2
	exit 1
}

cpus=2 threads=multi
[[ ! ${ICOUNT-} ]] || cpus=1 threads=single
case $accel in
tcg) machine=(-accel "tcg,thread=$threads" -cpu "qemu64,+rdrand") ;;
kvm) machine=(-accel kvm -cpu host) ;;
*) die "ACCEL is '$accel'; it can be tcg or kvm" ;;
esac
cards=${NICS-}
cards=${cards//testnic/}
if [[ $name == uml ]]; then
	[[ ! ${cards// /}${ICOUNT-}${NUMA-} ]] || die "NICS, ICOUNT and NUMA need QEMU, so they cannot go with uml"
	accel=uml
fi
[[ $(uname -m) == x86_64 ]] || die "the guests are built from this machine's programs, so it must be x86-64"

kernel=$("$here/kernel.sh" "$name")
[[ -e $kernel/vmlinuz ]] || die "$name is only compiled for; there is no guest for it"
slow=
! grep -qx CONFIG_KASAN=y "$kernel/build/.config" || slow=yes

bus=
if [[ $slow ]]; then
	# The default board finds a card's interrupt in an ACPI loop, which would time out.
	machine+=(-machine q35 -device "pci-bridge,id=cards,chassis_nr=1")
	bus=cards
fi
[[ ! ${ICOUNT-} ]] || machine+=(-icount "shift=0,sleep=off")
if [[ ${NUMA-} ]]; then
	for node in 0 1; do
		machine+=(-object "memory-backend-ram,id=ram$node,size=1G"
			-numa "node,nodeid=$node,cpus=$node,memdev=ram$node")
	done
fi

# Each driver's card, as QEMU calls it
declare -A models=([8139cp]=rtl8139 [e100]=i82557b [e1000]=e1000 [e1000e]=e1000e [pcnet32]=pcnet
	[tulip]=tulip [virtio_net]=virtio-net-pci [vmxnet3]=vmxnet3)
hub=0
for driver in $cards; do
	[[ ${models[$driver]-} ]] || die "NICS names '$driver'; the drivers are: ${!models[*]} testnic"
	hub=$((hub + 1))
	for port in 1 2; do
		machine+=(-netdev "hubport,id=port$hub.$port,hubid=$hub" -device
			"${models[$driver]},netdev=port$hub.$port,mac=52:54:00:00:0$hub:0$port,romfile=${bus:+,bus=$bus,addr=$((2 * hub + port))}")
	done
done

if [[ $name == i386 ]]; then
	"$here/cross.sh" "$name" >&2
else
	"$here/module.sh" "$name" "$build" >&2
fi
[[ ${NICS-} != *testnic* ]] || MODULE_NAME=testnic "$here/module.sh" "$name" "$build/testnic" >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
{
	echo "export ACCEL=$accel NICS='${NICS-}' ICOUNT=${ICOUNT-} ${PEERS:+PEERS=/peers}"
	echo "export DISRUPTIVE=yes KSFT_MACHINE_SLOW=$slow"
	printf '%q ' "$@"
} >"$scratch/command"
"$here/initramfs.sh" "$name" "$build" "$scratch/command" >"$scratch/initramfs"

# Emulated clocks would make every reading of the time a trip to a device.
options=(console=ttyS0 loglevel=5 panic=-1 oops=panic panic_on_warn=1 softlockup_panic=1
	hung_task_panic=1 tsc=reliable no_timer_check rcupdate.rcu_expedited=1)
# Tests start thousands of programs.  At fixed addresses the emulator translates each
# only once, and it is slow at retpolines and at clearing memory.
[[ ! ${FOR_TESTS-} ]] || options+=(FOR_TESTS=1 norandmaps mitigations=off init_on_alloc=0)
[[ ! ${BOOT-} ]] || options+=("$BOOT")
console=$build/console.log

run_qemu()
{
	timeout --foreground -k 5 "$limit" qemu-system-x86_64 "${machine[@]}" -smp "$cpus${NUMA:+,sockets=2}" -m 2G \
		-nodefaults -no-user-config -nic none -display none -no-reboot \
		-kernel "$kernel/vmlinuz" -initrd "$scratch/initramfs" -append "${options[*]}" \
		-serial "file:$scratch/console" -serial stdio -serial "file:$scratch/verdict" \
		</dev/null 2> >(grep -v 'hub .* is not connected to host network' >&2)
}

# It would take a reboot literally, dump core at a panic, and leave its output
# non-blocking, which the pipe keeps from the caller's.
run_uml()
(
	ulimit -c 0
	timeout --foreground -k 5 "$limit" "$kernel/vmlinuz" mem=1G "uml_dir=$scratch" \
		"initrd=$scratch/initramfs" con=null ssl=null ssl0=null,fd:1 ssl1=null,fd:3 \
		ssl2=null,fd:4 HALT=poweroff "${options[@]}" \
		</dev/null 3>&1 4>"$scratch/verdict" >"$scratch/console" 2>&1 | cat
)

boot()
{
	verdict=
	if [[ $accel == uml ]]; then
		run_uml
	else
		run_qemu
	fi || verdict="it did not finish within $limit seconds, or could not be run"
	cp "$scratch/console" "$console"
	: "${verdict:=$(tr -d '\r' <"$scratch/verdict")}"
}

# The kernel patches its own code by way of a breakpoint, and now and then an
# emulated CPU goes on running that after it has gone.  One proof is a first oops
# for an int3 whose own dump has none (cc) before the <marked> byte.  The other,
# from kernels that retry instead, is a CPU found twice on one patchable
# instruction (a jump or a no-op) of the kernel's own.
ran_stale_code()
{
	local code places

	[[ $accel == tcg ]] || return 1
	code=$(grep -m1 ' Code: ' "$console")
	mapfile -t places < <(grep -o 'RIP: 0010:.*' "$console")
	case $(grep -m1 -E 'BUG[: ]|WARNING:|Oops|int3:|self-detected stall' "$console") in
	*int3:*) [[ $code != *' cc <'* ]] ;;
	*'self-detected stall'* | *'soft lockup'*)
		[[ ${places[0]-} == "${places[1]-none}" && ${places[0]} != *sockgen* &&
			$code =~ \<(eb|e9|66\>\ 90|0f\>\ 1f) ]]
		;;
	*) return 1 ;;
	esac
}

# After a cmpxchg8b, a 32-bit guest's flags can hold a pointer.  On a real CPU, bits 22
# to 31 are always clear.
has_impossible_flags()
{
	[[ $accel == tcg && $name == i386 && $(grep -m1 EFLAGS: "$console") =~ EFLAGS:\ ([0-9a-f]{8}) ]] &&
		((16#${BASH_REMATCH[1]} >> 22))
}

boot
for _ in 1 2; do
	ran_stale_code || has_impossible_flags || break
	cp "$console" "$build/emulator-fault.log"
	printf '\n# The emulator did what no CPU does, so the guest starts again; see %s\n' \
		"$build/emulator-fault.log"
	boot
done

complaint='BUG[: ]|WARNING:|Oops|UBSAN:|Call Trace|Kernel panic|self-detected stall|waiting for .* to become free'
complaint+='|leak detector disabled'
# While faults.sh makes allocations fail, the allocator's report of one is no complaint.
sed -i -E '/faults.sh: begin/,/faults.sh: end/ {
	/vmalloc error|page allocation failure/,/Call Trace/ s/Call Trace/Injected at/
}' "$console"
# So are the warnings that testnic's bugs cause, while a test has them switched on.
sed -i -E '/testnic: bugs on/,/testnic: bugs off/ {
	/WARNING:.*(testnic_change_mtu|dev_watchdog)/,/Call Trace/ s/WARNING:|Call Trace/Planted/
}' "$console"
if grep -qE "$complaint" "$console"; then
	verdict="the kernel complained"
fi
[[ $verdict != exit\ * ]] || exit "${verdict#exit }"
grep -m1 -A60 -E "$complaint" "$console" >&2 || tail -n 40 "$console" >&2
die "The $name guest failed: ${verdict:-it gave no verdict}.  Its console is in $console"
