#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Style checks on everything, and type checks on the module, the tool and the report.
#
# shellcheck disable=SC2317 # functions are called through check()
set -u
cd "$(dirname "$0")/.." || exit
scripts/need.sh tool module lint coccinelle || exit

# shellcheck source=../selftests/vm/cache.sh
. selftests/vm/cache.sh
kernels=$(selftests/vm/kernel.sh --stock)
status=0

check()
{
	echo "# $1"
	"${@:2}" || status=1
}

# For tools that warn and still succeed
silent()
{
	local output

	output=$("$@" 2>&1) && [[ ! $output ]] && return
	echo "$output"
	return 1
}

files()
{
	git ls-files --cached --others --exclude-standard "$@"
}

# checkpatch IGNORED-TYPES PATHSPEC...
checkpatch()
{
	local script

	script=$(cached source prepare_source)/scripts/checkpatch.pl || return
	files "${@:2}" | xargs -n 8 -P "$(nproc)" "$script" --no-tree --strict --terse \
		--no-summary --show-types ${1:+--ignore "$1"} --file
}

# Debian's sparse is older than its kernels, and stumbles in their headers.
sparse_on_module()
{
	local output

	output=$(selftests/vm/module.sh "$1" "build/lint-$1" C=2 2>&1 &&
		MODULE_NAME=testnic selftests/vm/module.sh "$1" "build/lint-$1/testnic" C=2 2>&1) ||
		echo "$output"
	grep -E '/(kmod|testnic)/[^:]*:[0-9]+:[0-9]+: (warning|error)' <<<"$output"
	return 0
}

# The kernel's own semantic patches, but for the few that need an OCaml compiler
coccinelle()
{
	local source

	source=$(cached source prepare_source) || return
	grep -rlZ '^virtual report' "$source/scripts/coccinelle" | xargs -0 grep -LZ ':ocaml' |
		xargs -0 -n 1 -P "$(nproc)" spatch -D report --very-quiet --no-show-diff \
			--no-includes --include-headers --dir kmod --cocci-file \
			2> >(grep -v 'should .* be a metavariable' >&2)
}

tests_no_version()
{
	! git grep -nE 'LINUX_VERSION_|KERNEL_VERSION' -- kmod Kbuild selftests/testnic ':!kmod/compat'
}

# These rules are about interfaces that exist only inside the kernel.
userspace=PREFER_KERNEL_TYPES,NEW_TYPEDEFS,PREFER_DEFINED_ATTRIBUTE_MACRO,SSCANF_TO_KSTRTO,ENOSYS
# It takes a macro for an expression, and these files have macros of fields, types and loops.
mapfile -t field_lists < <(files 'tools/*.[ch]' 'selftests/*.[ch]' |
	xargs grep -lE '^#define (\w+_FIELDS\(F\)|for_each_)')
field_lists+=('tools/model/*.h' tools/model/flow_result.c tools/analysis/path.h)
macros=COMPLEX_MACRO,MACRO_ARG_REUSE,MACRO_ARG_UNUSED,MACRO_ARG_PRECEDENCE,TRAILING_SEMICOLON
macros+=,SPACING,LINE_SPACING

mapfile -t sources < <(files '*.[ch]')
mapfile -t scripts < <(files '*.sh' .ci/run selftests/run selftests/vm/init tools/sockgen-bisect)
check clang-format clang-format --dry-run -Werror "${sources[@]}"
check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}"
check "checkpatch: module" checkpatch '' 'kmod/*.[ch]'
# Its list of bugs is a macro of declarations.
check "checkpatch: testnic" checkpatch MACRO_ARG_REUSE,MACRO_ARG_UNUSED 'selftests/testnic/*.[ch]'
check "checkpatch: tool" checkpatch $userspace 'tools/*.[ch]' "${field_lists[@]/#/:!}"
check "checkpatch: field lists" checkpatch $userspace,$macros,CAMELCASE "${field_lists[@]}"
check "checkpatch: tests" checkpatch $userspace,CAMELCASE 'selftests/*.[ch]' ':!selftests/testnic' \
	"${field_lists[@]/#/:!}"
for kernel in $kernels; do
	# Fetched apart, since a word about a download would pass for a warning
	selftests/vm/kernel.sh "$kernel" >/dev/null || exit
	check "W=1 on $kernel" silent selftests/vm/module.sh "$kernel" "build/lint-$kernel" \
		W=1 KCFLAGS=-Werror
	check "testnic, W=1 on $kernel" silent env MODULE_NAME=testnic selftests/vm/module.sh \
		"$kernel" "build/lint-$kernel/testnic" W=1 KCFLAGS=-Werror
done
check "sparse on ${kernels%% *}" silent sparse_on_module "${kernels%% *}"
check Coccinelle silent coccinelle
check "no version tests" tests_no_version
check "includes point one way" scripts/includes.sh
check "with TCP and UDP alone" silent selftests/vm/module.sh "${kernels##* }" build/lint-least \
	CONFIG_IP_DCCP=n CONFIG_MPTCP= CONFIG_IP_SCTP=n KCFLAGS=-Werror
check "tool, -Wall -Wextra -Werror" make -s -j"$(nproc)" -C tools objects \
	O=../build/lint-tools CFLAGS="-O2 -Werror"
# Debian's matplotlib has no types.
check "mypy --strict" mypy --strict --ignore-missing-imports --no-error-summary \
	--cache-dir build/mypy tools/report/*.py
check documentation sphinx-build -q -W -C -D root_doc=index Documentation build/html
exit $status
