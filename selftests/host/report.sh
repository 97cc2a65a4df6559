#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sockgen report, as a browser sees it.

# shellcheck source=lib_host.sh
. "$(dirname "$0")/lib_host.sh"

# draw ARGUMENT...   page.html
draw()
{
	sockgen report "$@" -o page.html 2>"$TMP/report.err"
	case $? in
	0) is warnings "$(<"$TMP/report.err")" '' ;;
	"$KSFT_SKIP") skip "$(<"$TMP/report.err")" ;;
	*) fail "sockgen report $* failed" ;;
	esac
}

# The page allows no script, so another looks at it through a frame.  That one is
# read once all has loaded, and then holds the findings, as the last command's output.
browse()
{
	local browser flags=()

	browser=$(command -v chromium chromium-browser google-chrome | head -n 1)
	[[ $browser ]] || skip "chromium is missing"
	((EUID)) || flags+=(--no-sandbox)
	cat >inspector.html <<-'END'
		<meta charset="utf-8"><pre></pre>
		<script>
		function inspect(frame) {
			const page = frame.contentDocument, all = what => [...page.querySelectorAll(what)];
			const drawing = image => new DOMParser().parseFromString(
				new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]),
					c => c.charCodeAt(0))), "image/svg+xml");
			const found = {
				title: page.title,
				tags: [...new Set(all("body *").map(each => each.localName))].sort(),
				sections: all("h2").map(each => each.textContent),
				cautions: all(".cautions li").map(each => each.textContent),
				rows: all("tr").map(row => [...row.cells].map(cell => cell.textContent).join("|")),
				plots: Object.fromEntries(all("img").map(image => [image.alt,
					[...drawing(image).querySelectorAll("text")].map(each => each.textContent)])),
				broken: all("img").filter(image => !image.naturalWidth).length,
				outside: all("[src], [href]").map(each => each.getAttribute("src") ?? each.getAttribute("href"))
					.filter(to => !to.startsWith("data:") && !page.getElementById(to.slice(1))),
				overflows: page.documentElement.scrollWidth > frame.clientWidth,
			};
			document.querySelector("pre").textContent = "found " +
				JSON.stringify(found).replace(/[^ -%'-;=?-~]/g,
					c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0")) + "\n";
		}
		</script>
		<iframe src="page.html" width="420" onload="inspect(this)"></iframe>
	END
	timeout 120 "$browser" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
		--disable-background-networking --disable-component-update "${flags[@]}" \
		--user-data-dir="$PWD/profile" --allow-file-access-from-files \
		--dump-dom "file://$PWD/inspector.html" 2>browser.log |
		sed -n 's/.*<pre>found //p' >"$TMP/command.out"
	[[ -s $TMP/command.out ]] || fail "the browser found nothing: $(<browser.log)"
	is "broken images, links outside, and overflow on a phone" \
		"$(query '[.broken, .outside, .overflows]')" '[0,[],false]'
}

# has_row PATTERN   whose cells are joined by "|", here written as ";"
has_row()
{
	jq -r '.rows[]' "$TMP/command.out" | tr '|' ';' | grep -qxE -- "$1" ||
		fail "no row is '$1' in: $(query .rows)"
}

# has_plot DESCRIPTION TEXT...
has_plot()
{
	is "what the plot '$1' lacks" "$(jq -c --arg plot "$1" '$ARGS.positional - .plots[$plot]' \
		"$TMP/command.out" --args "${@:2}")" '[]'
}

the_page_has_every_part()
{
	draw "$SAMPLES"/{sweep,round-trips,matrix}.json --title 'Three samples'
	browse
	is sections "$(query '[.title, .sections[]] | join(", ")')" \
		'"Three samples, Results, Side by side, Sweeps, Over time, Round trips, Lost datagrams, Limits, Cost, Machines"'
	has_plot 'received against protocol' tcp udp 'received, Mbit/s' "the link's ceiling"
	has_plot 'received, window, RTT, loss over time' 'window, KiB' 'RTT, ms' seconds
	has_plot 'distribution of round-trip times' percentile 90
	has_plot 'lost datagrams by place' "sender's queue"
	has_row '.*udp.*;1.89 Mbit/s;;20.1%;236;4.83%;1'
	has_row '.*udp.*;145;7;7'
	has_row '.*round trips.*;12;7.10 ms;15.9 ms;24.2 ms;24.5 ms;24.5 ms;24.6 ms'
	has_row 'local;a0;virtio_net[^;]*;10.0 Mbit/s, full duplex;1500;netem;.*'
	has_row 'ssh:near;–;4.81 Mbit/s;failed'
	has_row 'from ╲ to;ssh:near;ssh:far;netns:gone'
	has_row 'netns:gone;failed;failed;–'
	contains cautions "$(query .cautions)" '4 tests failed: netns:gone: cannot enter'
}

# widths   of the page's bars
widths()
{
	grep -o 'style="width: [0-9.]*%' page.html | cut -d ' ' -f 2 | xargs
}

bars_are_to_scale()
{
	jq '.runs[0].directions[0].ceiling_percent = 7 | .runs[1].directions[0].ceiling_percent = 3.5' \
		"$SAMPLES/sweep.json" >slow.json
	draw slow.json
	is "shares of the ceiling" "$(widths)" '7.0% 3.5%'
	jq 'del(.runs[].directions[0].ceiling_percent)' slow.json >unknown.json
	draw unknown.json
	# 1.467 and 1.888 Mbit/s
	is "shares of the fastest" "$(widths)" '77.7% 100.0%'
	contains page "$(<page.html)" 'of the fastest'
}

# The run with the median p50 does not have the median p99.
a_test_has_one_p99()
{
	jq '.runs |= [.[0] as $run | [1, 71], [2, 93], [3, 82] | . as [$p50, $p99] | $run |
		.directions[0].latency += {p50_ns: ($p50 * 1e6), p99_ns: ($p99 * 1e6)}]' \
		"$SAMPLES/round-trips.json" >three.json
	draw three.json
	is "p99 in the tables" "$(grep -oE '>(71|82|93).0 ms<' page.html | xargs)" '>82.0 ms< >82.0 ms<'
}

# pair SENDER RECEIVER MBIT/S
pair()
{
	jq --arg s "$1" --arg r "$2" ".runs |= [.[0] | .labels = {sender: \$s, receiver: \$r} |
		.directions[0] |= (.sender.driver = \"tg3-\" + \$s | .receiver.driver = \"tg3-\" + \$r |
		.receiver.bits_per_second = $3e6)]" "$SAMPLES/sweep.json" >"$1-$2.json"
}

# It runs the manual's own command.
sender_against_receiver()
{
	local command

	pair old old 755 && pair old new 800 && pair new old 830 && pair new new 877
	command=$(grep -o 'report old-old.json.*json' "$HERE/../Documentation/experiments.rst")
	# shellcheck disable=SC2086 # a list of files
	draw ${command#report}
	browse
	has_row 'sender ╲ receiver;old;new'
	has_row 'old;755 Mbit/s;800 Mbit/s'
	has_row 'new;830 Mbit/s;877 Mbit/s'
	has_row 'sender.driver ╲ receiver.driver;tg3-old;tg3-new'
	has_row 'tg3-new;830 Mbit/s;877 Mbit/s'
	draw ./*-*.json --by receiver
	contains "the median of 800 and 877" "$(<page.html)" '838 Mbit/s<small>2 runs'
	exits 2 "no run has 'colour'; try from, to, sender.driver, a setting, or a label (sender, receiver)" \
		sockgen report old-old.json --by colour -o page.html
}

# Every text of the samples becomes markup, mathematics and controls; numbers that
# sockgen does not check become anything.
names_stay_text()
{
	# shellcheck disable=SC2016 # for matplotlib
	local name='_</title><b>&$x$"'

	jq --arg name "$name" '(.runs[].directions[] | (.from, .to, (.sender, .receiver, .limit | .. | strings)),
		(.failures[]? | .. | strings)) |= $name + "\u001b\u202e" + . |
		.runs[] |= (.labels = {($name): $name} | .sweep[]? |= $name + .) |
		.runs[].directions[] |= ((.intervals[0]?.sender, .receiver.facts.devices, .losses.network) = $name |
			.sender.calls = 1e300 | .observers = [{name: $name, facts: {devices: [7, {mtu: []}]}}])' \
		"$SAMPLES"/{sweep,round-trips,matrix}.json >'<i>.json'
	draw '<i>.json' --title "$name"
	browse
	is title "$(jq -r .title "$TMP/command.out")" "$name"
	is "tags that the page does not use" "$(query '.tags - ("a code details div figcaption figure footer h1 h2
		header img li nav p section small span summary table tbody td th thead tr ul" | [splits("\\s+")])')" '[]'
	has_plot 'received against protocol' " ${name}tcp"
	contains rows "$(jq -r '.rows[]' "$TMP/command.out")" "$name"$'\xef\xbf\xbd\xef\xbf\xbdssh:far'
}

mistakes_and_what_is_missing()
{
	cp "$SAMPLES/sweep.json" result
	echo earlier >page.html
	exits 2 'name saved results and a page' sockgen report result
	exits 2 'would replace' sockgen report result -o ./result
	exits 2 '-o names the HTML page' sockgen report -o other.json result
	exits 4 "cannot run 'no-python'" env SOCKGEN_PYTHON=no-python sockgen report result -o page.html
	mkdir hidden
	echo 'raise ImportError' >hidden/matplotlib.py
	exits 4 'install python3-matplotlib' env PYTHONPATH=hidden sockgen report result -o page.html
	cp "$SOCKGEN" alone
	exits 4 'the plotting program is not in' ./alone report result -o page.html
	is "the earlier page" "$(<page.html)" earlier
}

an_installed_tool_finds_the_program()
{
	make -s -C "$HERE/../tools" -o sockgen install DESTDIR="$PWD" || fail "cannot install"
	PATH=$PWD/usr/local/bin:$PATH
	echo '{"version": 1, "error": "no route", "runs": []}' >failed.json
	draw failed.json
	contains page "$(<page.html)" 'failed.json: no route'
}

drop_reasons_are_listed()
{
	jq '.runs |= .[:1] | .runs[0].directions[0] |= (.drop_reason = {name: "NETFILTER_DROP"} |
		.receiver.facts.drop_reasons = {NETFILTER_DROP: 7777, "<b>": 1, TCP_OLD_DATA: 2})' \
		"$SAMPLES/round-trips.json" >drops.json
	draw drops.json
	sed 's/<[^>]*>/ /g' page.html | tr -s ' \n' ' ' >page.txt
	contains page "$(<page.txt)" 'NETFILTER_DROP at the receiver 7,777'
	contains page "$(<page.txt)" '&lt;b&gt; at the receiver 1'
	! grep -q TCP_OLD_DATA page.txt || fail "a reason that loses nothing is listed"
}

latency_under_load()
{
	jq '.runs |= .[:1] | .runs[0].load = .runs[0].directions | .runs[0].directions[0] |=
		(.under_load = {idle: .latency, added_p50_ns: -2500, reverse_bits_per_second: 7e6})' \
		"$SAMPLES/round-trips.json" >loaded.json
	draw loaded.json
	browse
	has_plot 'latency and throughput under load' 'load back'
	has_plot 'distribution of round-trip times' idle
	contains rows "$(jq -r '.rows[]' "$TMP/command.out")" '|−2.50 µs|'
}

connection_rate()
{
	jq '.runs |= .[:1] | .runs[0].directions[0] |=
		(.sender.connections_per_second = 4321 | .latency.connect_p50_ns = 7250)' \
		"$SAMPLES/round-trips.json" >connections.json
	draw connections.json
	browse
	has_plot 'distribution of round-trip times' percentile
	contains rows "$(jq -r '.rows[]' "$TMP/command.out")" '|4,321|7.25 µs|'
}

run_cases drop_reasons_are_listed the_page_has_every_part bars_are_to_scale a_test_has_one_p99 \
	sender_against_receiver names_stay_text latency_under_load connection_rate \
	mistakes_and_what_is_missing an_installed_tool_finds_the_program
