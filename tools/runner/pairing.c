// SPDX-License-Identifier: GPL-2.0
/*
 * Both ends cut an interval at each multiple of the period.  One that was held up
 * misses some cuts, and the other's intervals are then merged to cover the same time.
 */
#include "pairing.h"

/* While one end is silent, the other's intervals must not pile up. */
#define WAITING_MAX 1024

DEFINE_LIST(end_interval_list, end_interval);

void pairing_init(struct pairing *pairing, u64 period_ns, bool exact_cuts)
{
	*pairing = (struct pairing){
		.period_ns = period_ns ?: SGEN_NEVER,
		.early_ns = exact_cuts ? 0 : period_ns / 2,
	};
}

void pairing_free(struct pairing *pairing)
{
	end_interval_list_free(&pairing->waiting[SENDER]);
	end_interval_list_free(&pairing->waiting[RECEIVER]);
}

static u64 start_of(const struct end_interval *interval)
{
	return interval->start_ns.value;
}

static u64 end_of(const struct end_interval *interval)
{
	return start_of(interval) + interval->elapsed_ns.value;
}

static void merge_with_next(struct end_interval_list *waiting, size_t place)
{
	end_interval_merge(&waiting->items[place], &waiting->items[place + 1]);
	end_interval_list_remove(waiting, place + 1);
}

void pairing_add(struct pairing *pairing, enum side side, const struct end_interval *interval)
{
	*end_interval_list_append(&pairing->waiting[side]) = *interval;
	if (pairing->waiting[side].count > WAITING_MAX)
		merge_with_next(&pairing->waiting[side], 0);
}

/* A receiver waits on for stragglers and end markers, which is no part of the run. */
static void trim_wait(struct pairing *pairing)
{
	struct end_interval_list *waiting = &pairing->waiting[RECEIVER];
	u64 end_ns = pairing->elapsed_ns[SENDER];
	struct end_interval *last;

	if (!waiting->count)
		return;
	last = &waiting->items[waiting->count - 1];
	for (; start_of(last) >= end_ns && !last->bytes.value && waiting->count > 1; last--)
		merge_with_next(waiting, waiting->count - 2);
	if (last->bytes.value)
		end_ns = max(end_ns, pairing->elapsed_ns[RECEIVER]);
	if (end_of(last) <= end_ns)
		return;
	if (start_of(last) < end_ns)
		end_interval_set_length(last, end_ns - start_of(last));
	else if (!last->bytes.value && last->lost.value)
		end_interval_set_length(last, 0);
	else if (!last->bytes.value)
		end_interval_list_free(waiting);
}

static bool is_over(const struct pairing *pairing)
{
	return pairing->ended[SENDER] && pairing->ended[RECEIVER];
}

void pairing_end(struct pairing *pairing, enum side side, u64 elapsed_ns)
{
	if (pairing->ended[side])
		return;
	pairing->ended[side] = true;
	pairing->elapsed_ns[side] = elapsed_ns;
	if (is_over(pairing))
		trim_wait(pairing);
}

static const struct end_interval *first(const struct pairing *pairing, enum side side)
{
	return pairing->waiting[side].count ? pairing->waiting[side].items : NULL;
}

static u64 periods_in(const struct pairing *pairing, u64 ns)
{
	return (ns + pairing->early_ns) / pairing->period_ns;
}

/* How many periods have ended when that end's first waiting interval does */
static u64 cut_of(const struct pairing *pairing, enum side side)
{
	return periods_in(pairing, end_of(first(pairing, side)));
}

/* Returns false if an end has yet to tell of time that the other has covered. */
static bool line_up(struct pairing *pairing)
{
	enum side behind;

	if (!first(pairing, SENDER) || !first(pairing, RECEIVER))
		return pairing->ended[first(pairing, SENDER) ? RECEIVER : SENDER];
	while (cut_of(pairing, SENDER) != cut_of(pairing, RECEIVER)) {
		behind = cut_of(pairing, SENDER) < cut_of(pairing, RECEIVER) ? SENDER : RECEIVER;
		if (pairing->waiting[behind].count == 1)
			return pairing->ended[behind];
		merge_with_next(&pairing->waiting[behind], 0);
	}
	return true;
}

/* From the sender's last interval on, trim_wait() must come first. */
static bool is_at_the_end(const struct pairing *pairing)
{
	size_t left = pairing->waiting[SENDER].count;

	if (left != 1)
		return !left;
	return pairing->ended[SENDER] ||
	       cut_of(pairing, SENDER) == periods_in(pairing, start_of(first(pairing, SENDER)));
}

static struct end_interval take_first(struct pairing *pairing, enum side side)
{
	struct end_interval interval = *end_interval_list_at(&pairing->waiting[side], 0);

	if (interval.present)
		end_interval_list_remove(&pairing->waiting[side], 0);
	return interval;
}

bool pairing_take(struct pairing *pairing, struct interval *interval)
{
	if (!line_up(pairing) || (is_at_the_end(pairing) && !is_over(pairing)) ||
	    (!first(pairing, SENDER) && !first(pairing, RECEIVER)))
		return false;
	*interval = (struct interval){ true, take_first(pairing, SENDER),
				       take_first(pairing, RECEIVER) };
	return true;
}
