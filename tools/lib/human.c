// SPDX-License-Identifier: GPL-2.0
#include "human.h"
#include "os.h"

struct human human_format(const char *format, ...)
{
	struct human human;
	va_list args;

	va_start(args, format);
	vsnprintf(human.text, sizeof(human.text), format, args);
	va_end(args);
	return human;
}

/* Three digits or so, in the largest unit that leaves a whole part */
static struct human scaled(double value, double step, const char *const *unit)
{
	const char *const *smallest = unit;
	int decimals;

	for (; value >= step - 0.5 && unit[1]; unit++)
		value /= step;
	decimals = unit == smallest || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	return human_format("%.*f %s", decimals, value, *unit);
}

struct human human_bits(double bits_per_second)
{
	static const char *const units[] = {
		"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s", NULL,
	};

	return scaled(bits_per_second, 1000, units);
}

struct human human_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL };

	return scaled(bytes, 1024, units);
}

struct human human_time(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };

	return scaled(ns, 1000, units);
}

struct human human_time_change(double ns)
{
	return human_format("%c%s", ns < 0 ? '-' : '+', human_time(ns < 0 ? -ns : ns).text);
}

struct human human_whole(double value)
{
	return human_format("%.0f", value);
}

struct human human_tenths(double value)
{
	return human_format("%.1f", value);
}

struct human human_percent(double percent)
{
	return human_format("%.3g%%", percent);
}

struct human human_name(const char *name)
{
	struct human human;

	strscpy(human.text, name, sizeof(human.text));
	sgen_mask_controls(human.text, "");
	return human;
}
