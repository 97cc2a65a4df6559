#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make static", as a far end over loopback.  clone.sh runs it with the module.
#
# suite: all

# shellcheck source=lib_install.sh
. "$(dirname "$0")/lib_install.sh"

a_copy_is_a_far_end()
{
	local program

	succeeds make -C "$TOP" static
	cp "$TOP/build/static/sockgen" copy
	is "what it loads" "$(readelf -ld copy | grep -E 'INTERP|NEEDED')" ""

	./copy serve -4 localhost:0 --engine user >"$TMP/serve.out" 2>&1 &
	eventually logged serving
	TARGET=$(sed -n 's/^serving on \([0-9.:]*\).*/\1/p' "$TMP/serve.out")
	exits 0 '' sockgen run "$TARGET" "${USER_ENGINES[@]}" -n 8M --verify -J
	load_json r "$TMP/command.out"
	expect r sender.bytes=$((8 << 20)) receiver.bytes=$((8 << 20)) receiver.corrupt=0

	exits 0 '' sockgen run ssh:far --peer-program "$PWD/copy" "${GENTLY[@]}" -u -R -k 20 -J
	load_json r "$TMP/command.out"
	expect r sender.datagrams=20 receiver.datagrams=20

	# It deploys itself, and the dynamic program finds it, also once both are installed.
	succeeds make -C "$TOP/tools" install PREFIX="$PWD/prefix"
	for program in ./copy sockgen prefix/bin/sockgen; do
		exits 0 '' $program run ssh:far --deploy "${GENTLY[@]}" -n 10k -J
		load_json r "$TMP/command.out"
		expect r receiver.bytes=10240
	done
}

run_cases a_copy_is_a_far_end
