// SPDX-License-Identifier: GPL-2.0
#include "sizes.h"
#include "units.h"

#define ITEM_TEXT 64

/* IP packets of 46, 576 and 1,500 bytes, except that IPv6's headers alone take 48 */
static const struct sgen_sizes imix_ipv4 = {
	.count = 3,
	.smallest = 18,
	.largest = 1472,
	.imix = true,
	.period = 12,
	.ranges = { { 18, 18, 7 }, { 548, 548, 4 }, { 1472, 1472, 1 } },
};

static const struct sgen_sizes imix_ipv6 = {
	.count = 3,
	.smallest = 18,
	.largest = 1452,
	.imix = true,
	.period = 12,
	.ranges = { { 18, 18, 7 }, { 528, 528, 4 }, { 1452, 1452, 1 } },
};

/* Commas alone do not make a list, since 1,472 is more likely to be one number. */
bool sgen_sizes_meant(const char *text)
{
	return !strcasecmp(text, "imix") || strchr(text, ':') || (*text && strchr(text + 1, '-'));
}

static int parse_within(enum sgen_unit unit, char *text, u64 most, u32 *field,
			struct sgen_error *error)
{
	char limit[SGEN_QUANTITY_TEXT];
	u64 value;

	text = strim(text);
	if (!*text)
		return sgen_fail(error, -EINVAL,
				 "a number is missing; write 16-1472, or 18:7,548:4,1472:1");
	if (sgen_quantity_parse(unit, text, &value, error))
		return error->code;
	if (!value || value > most)
		return sgen_fail(error, -ERANGE, "%s'%.40s' is outside the range 1 to %s",
				 unit == SGEN_UNIT_SIZE ? "" : "the weight ", text,
				 sgen_quantity_format(unit, most, limit));
	*field = value;
	return 0;
}

/* FIRST[-LAST][:WEIGHT] */
static int parse_range(struct sgen_size_range *range, char *text, struct sgen_error *error)
{
	char *weight = text, *last = strsep(&weight, ":"), *first = strsep(&last, "-");

	range->weight = 1;
	if (parse_within(SGEN_UNIT_SIZE, first, SGEN_SIZE_MAX, &range->first, error) ||
	    parse_within(SGEN_UNIT_SIZE, last ?: first, SGEN_SIZE_MAX, &range->last, error) ||
	    (weight &&
	     parse_within(SGEN_UNIT_NUMBER, weight, SGEN_SIZE_WEIGHT_MAX, &range->weight, error)))
		return error->code;
	if (range->last < range->first)
		return sgen_fail(error, -EINVAL, "the range %u-%u must go upwards", range->first,
				 range->last);
	return 0;
}

static u64 messages_in(const struct sgen_size_range *range)
{
	return (u64)(range->last - range->first + 1) * range->weight;
}

int sgen_sizes_parse(struct sgen_sizes *sizes, const char *text, struct sgen_error *error)
{
	struct sgen_size_range *range;
	char item[ITEM_TEXT];
	size_t len;

	if (!strcasecmp(text, "imix")) {
		*sizes = imix_ipv4;
		return 0;
	}
	*sizes = (struct sgen_sizes){ .smallest = U32_MAX };
	do {
		len = strcspn(text, ",");
		if (sizes->count == SGEN_SIZE_RANGES_MAX)
			return sgen_fail(error, -E2BIG, "a list takes at most %d sizes or ranges",
					 SGEN_SIZE_RANGES_MAX);
		if (len >= sizeof(item))
			return sgen_fail(error, -EINVAL, "'%.40s' is too long for a size", text);
		strscpy(item, text, len + 1);
		range = &sizes->ranges[sizes->count++];
		if (parse_range(range, item, error))
			return error->code;
		sizes->smallest = min(sizes->smallest, range->first);
		sizes->largest = max(sizes->largest, range->last);
		sizes->period += messages_in(range);
		text += len;
	} while (*text++);
	return 0;
}

int sgen_sizes_format(const struct sgen_sizes *sizes, char *text, size_t room)
{
	const struct sgen_size_range *range;
	char size[SGEN_QUANTITY_TEXT];
	int len = 0;

	if (sizes->imix)
		return scnprintf(text, room, "imix");
	for (range = sizes->ranges; range < sizes->ranges + sizes->count; range++) {
		len += scnprintf(text + len, room - len, "%s%s", len ? "," : "",
				 sgen_quantity_format(SGEN_UNIT_SIZE, range->first, size));
		if (range->last != range->first)
			len += scnprintf(text + len, room - len, "-%s",
					 sgen_quantity_format(SGEN_UNIT_SIZE, range->last, size));
		if (range->weight != 1 || range->last == range->first)
			len += scnprintf(text + len, room - len, ":%u", range->weight);
	}
	return len;
}

const struct sgen_sizes *sgen_sizes_over(const struct sgen_sizes *sizes, bool ipv6)
{
	return sizes->imix && ipv6 ? &imix_ipv6 : sizes;
}

/* Returns the range that @position falls in, and makes that relative to the range. */
static const struct sgen_size_range *find_range(const struct sgen_sizes *sizes, u64 *position)
{
	const struct sgen_size_range *range = sizes->ranges;

	div64_u64_rem(*position, sizes->period, position);
	while (*position >= messages_in(range))
		*position -= messages_in(range++);
	return range;
}

u32 sgen_sizes_at(const struct sgen_sizes *sizes, u64 position)
{
	const struct sgen_size_range *range = find_range(sizes, &position);

	return range->first + div64_u64(position, range->weight);
}

void sgen_sizes_walk(const struct sgen_sizes *sizes, u64 position, u64 count,
		     void (*visit)(u32 first, u32 last, u64 times, void *context), void *context)
{
	u64 cycles = div64_u64_rem(count, sizes->period, &count), place, done, times;
	const struct sgen_size_range *range;
	u32 size, span;

	for (range = sizes->ranges; cycles && range < sizes->ranges + sizes->count; range++)
		visit(range->first, range->last, cycles * range->weight, context);
	for (; count; position += span * times, count -= span * times) {
		place = position;
		range = find_range(sizes, &place);
		size = range->first + div64_u64_rem(place, range->weight, &done);
		times = min(count, range->weight - done);
		span = 1;
		if (times == range->weight)
			span = min_t(u64, div64_u64(count, times), range->last - size + 1);
		visit(size, size + span - 1, times, context);
	}
}

static void add_bytes(u32 first, u32 last, u64 times, void *context)
{
	u64 bytes = (u64)(first + last) * (last - first + 1) / 2, *total = context;

	if (check_mul_overflow(bytes, times, &bytes) || check_add_overflow(*total, bytes, total))
		*total = SGEN_NEVER;
}

u64 sgen_sizes_bytes(const struct sgen_sizes *sizes, u64 messages)
{
	u64 total = 0;

	sgen_sizes_walk(sizes, 0, messages, add_bytes, &total);
	return total;
}
