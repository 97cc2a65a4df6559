# SPDX-License-Identifier: GPL-2.0
#
# One work's table, from lines of "run;NAME;RATE[;BUSY CPUS]", and then of
# "target;RATIO;WHAT;OURS;OTHERS;EXCEPT".  With busy CPUs, the figure is a cost.
# With item_size it is instructions, of which a busy CPU runs one a nanosecond.
#
# RATIO is the least speed, or for CPU time the most cost.  After "<" it is always
# the most cost, and "-" is a comparison without a target.

function median(name, n) {
	n = count[name]
	return (figure[name, int((n + 1) / 2)] + figure[name, int(n / 2) + 1]) / 2
}

function best(pattern, except, row, name, winner) {
	for (row = 1; row <= rows; row++) {
		name = order[row]
		if (name !~ pattern || (except != "" && name ~ except))
			continue
		if (winner == "" || (median(name) > median(winner)) != costs)
			winner = name
	}
	return winner
}

function shown(value) {
	return sprintf(value >= 100 ? "%.0f" : "%.1f", value)
}

$1 == "run" {
	costs = NF > 3 || item_size
	if (item_size)
		value = (NF > 3 ? $4 : 1) * 1e9 * item_size / $3
	else
		value = costs ? $4 / ($3 / 8e9) : $3 / divisor
	if (!($2 in count))
		order[++rows] = $2
	for (i = ++count[$2]; i > 1 && figure[$2, i - 1] > value; i--)
		figure[$2, i] = figure[$2, i - 1]
	figure[$2, i] = value
}

$1 == "target" {
	ours = best($4, "")
	other = best($5, $6)
	if (ours == "" || other == "" || !median(other))
		next
	bounded = sub(/^</, "", $2)
	as_cost = bounded || (costs && !item_size)
	ratio = median(ours) / median(other)
	if (as_cost != costs)
		ratio = ratio ? 1 / ratio : 1e9
	met = as_cost ? ratio <= $2 + 0 : ratio >= $2 + 0
	verdict = sprintf("%-6s %s%4.2fx", met ? "met" : "MISSED", bounded ? "at most " : "", $2)
	verdicts = verdicts sprintf("  %-12s %s: %.2fx %s\n", $2 == "-" ? "against" : verdict, $3,
		ratio, "(" ours " / " other ")")
}

END {
	printf "  %-36s %14s %15s\n", "", unit, "range"
	for (row = 1; row <= rows; row++) {
		name = order[row]
		printf "  %-36s %14s %15s\n", name, shown(median(name)),
			shown(figure[name, 1]) "-" shown(figure[name, count[name]])
	}
	printf "%s", verdicts
}
