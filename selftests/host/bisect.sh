#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The manual's recipe for git bisect, with real git.  It needs no module: each
# commit holds the rate at which a test over loopback will run.

tools=$(realpath "$(dirname "$0")/../../tools")
export SOCKGEN=$tools/sockgen GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
scratch=$(mktemp -d)
cd "$scratch" || exit

"$SOCKGEN" serve 127.0.0.1:0 --engine user >log 2>&1 &
server=$!
trap 'kill $server; rm -rf "$scratch"' EXIT
for ((tries = 0; tries < 100; tries++)); do
	port=$(sed -n 's/^serving on [0-9.]*:\([0-9]*\).*/\1/p' log)
	[[ ! $port ]] || break
	sleep 0.1
done

# commit SUBJECT OPTIONS [broken]
commit()
{
	echo "$2" >options
	rm -f broken
	[[ ! $3 ]] || touch broken
	git add -A && git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m "$1"
}

# In place of a driver that got slower, the wrapper reads a rate from the commit.
cat >slowed <<END
#!/bin/sh
exec $tools/sockgen "\$@" \$(cat options)
END
chmod +x slowed
git init -q repository && cd repository || exit
# A server refuses --peer-cpus, which stands in for a test that breaks down.
commit first '-b 20M'
commit fast '-b 20M'
commit culprit '-b 1M'
commit slow '-b 1M'
commit unmeasurable '--peer-cpus 0'
commit unbuildable '-b 20M' broken
commit unmeasurable '--peer-cpus 0'
commit last '-b 1M'

git bisect start HEAD HEAD~7 >../bisect 2>&1
SOCKGEN=$scratch/slowed git bisect run "$tools/sockgen-bisect" 'test ! -e broken' "127.0.0.1:$port" \
	--min-rate 5M -t 0.5 --engine user --peer-engine user >>../bisect 2>&1
# It may have found its way round them, so try the ones to be skipped outright.
culprit=$(git log -1 --format=%s refs/bisect/bad)
for subject in unmeasurable unbuildable; do
	git checkout -q ":/$subject"
	SOCKGEN=$scratch/slowed "$tools/sockgen-bisect" 'test ! -e broken' "127.0.0.1:$port" \
		--min-rate 5M --engine user --peer-engine user >>../bisect 2>&1
	statuses+=" $?"
done

printf 'TAP version 13\n1..1\n'
if [[ $culprit$statuses != 'culprit 125 125' ]]; then
	sed 's/^/# /' ../bisect
	echo "not ok 1 git_bisect_run: $culprit$statuses"
	exit 1
fi
echo "ok 1 git_bisect_run"
