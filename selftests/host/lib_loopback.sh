#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The dialects' cases without root or the module: both ends are on loopback.
#
# shellcheck disable=SC2034 # the tests use these variables

# shellcheck source=../lib_dialects.sh
. "$(dirname "$0")/../lib_dialects.sh"

ENGINE=user
FAR=127.0.0.1

inside()
{
	"${@:2}"
}

spawn()
{
	"${@:3}" <&0 >"$TMP/$1.out" 2>"$TMP/$1.err" &
	PID=$!
}

listening()
{
	[[ $(ss -Hln "--$2" "sport = $3") ]]
}

# Below the ports that the kernel hands out
network_up()
{
	PORT=$((20000 + RANDOM % 10000))
	[[ ! $(ss -Hantu "sport = $PORT") ]] || network_up
}

clean_up()
{
	:
}

missing_requirement()
{
	local program

	for program in jq socat ss "${SOCKGEN:-sockgen}"; do
		command -v "$program" >/dev/null || echo "$program is missing"
	done
}

hex()
{
	od -An -v -tx1 | tr -d ' \n'
}

# take COUNT   prints that many bytes from descriptor 3, in hexadecimal
take()
{
	timeout "$PATIENCE" dd bs=1 count="$1" status=none <&3 | hex
}

# fake_server SCRIPT   for one TCP client, on its standard input and output
fake_server()
{
	printf '#!/bin/bash\ncd %q\n%s\n' "$TMP" "$1" >"$TMP/fake"
	chmod +x "$TMP/fake"
	spawn server - socat -t 5 "TCP-LISTEN:$PORT,bind=$FAR,reuseaddr" "EXEC:$TMP/fake,nofork"
	SERVER=$PID
	eventually listening - tcp "$PORT"
}

# refuses NAME MESSAGE-PART ARGUMENT...
refuses()
{
	exits 1 "$2" "$SOCKGEN" "$1" "${@:3}" </dev/null
}
