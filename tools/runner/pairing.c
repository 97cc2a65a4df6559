// SPDX-License-Identifier: GPL-2.0
/*
 * Both ends cut an interval at each multiple of the period.  One that was held up
 * misses some cuts, and the other's intervals are then merged to cover the same time.
 */
#include "pairing.h"

/* While one end is silent, the other's intervals must not pile up. */
#define WAITING_MAX 1024

static const char *const side_keys[SIDES] = { "sender", "receiver" };

void pairing_init(struct pairing *pairing, u64 period_ns, bool exact_cuts)
{
	*pairing = (struct pairing){
		.period_ns = period_ns ?: SGEN_NEVER,
		.early_ns = exact_cuts ? 0 : period_ns / 2,
		.waiting = { json_array(), json_array() },
	};
}

void pairing_free(struct pairing *pairing)
{
	json_decref(pairing->waiting[SENDER]);
	json_decref(pairing->waiting[RECEIVER]);
}

static u64 start_of(const json_t *figures)
{
	return exact(figures, "start_ns");
}

static u64 end_of(const json_t *figures)
{
	return start_of(figures) + exact(figures, "elapsed_ns");
}

static void merge_with_next(json_t *waiting, size_t place)
{
	interval_merge(json_array_get(waiting, place), json_array_get(waiting, place + 1));
	json_array_remove(waiting, place + 1);
}

void pairing_add(struct pairing *pairing, enum side side, json_t *figures)
{
	json_array_append(pairing->waiting[side], figures);
	if (json_array_size(pairing->waiting[side]) > WAITING_MAX)
		merge_with_next(pairing->waiting[side], 0);
}

/* A receiver waits on for stragglers and end markers, which is no part of the run. */
static void trim_wait(struct pairing *pairing)
{
	json_t *waiting = pairing->waiting[RECEIVER], *last = NULL;
	u64 end_ns = pairing->elapsed_ns[SENDER];
	size_t count;

	for (count = json_array_size(waiting); count; count--) {
		last = json_array_get(waiting, count - 1);
		if (start_of(last) < end_ns || exact(last, "bytes") || count == 1)
			break;
		merge_with_next(waiting, count - 2);
	}
	if (exact(last, "bytes"))
		end_ns = max(end_ns, pairing->elapsed_ns[RECEIVER]);
	if (end_of(last) <= end_ns)
		return;
	if (start_of(last) < end_ns)
		interval_set_length(last, end_ns - start_of(last));
	else if (!exact(last, "bytes") && exact(last, "lost"))
		interval_set_length(last, 0);
	else if (!exact(last, "bytes"))
		json_array_clear(waiting);
}

static bool is_over(const struct pairing *pairing)
{
	return pairing->ended[SENDER] && pairing->ended[RECEIVER];
}

void pairing_end(struct pairing *pairing, enum side side, const json_t *totals)
{
	if (pairing->ended[side])
		return;
	pairing->ended[side] = true;
	pairing->elapsed_ns[side] = totals ? (u64)exact(totals, "elapsed_ns") : SGEN_NEVER;
	if (is_over(pairing))
		trim_wait(pairing);
}

static json_t *first(const struct pairing *pairing, enum side side)
{
	return json_array_get(pairing->waiting[side], 0);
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
		if (json_array_size(pairing->waiting[behind]) == 1)
			return pairing->ended[behind];
		merge_with_next(pairing->waiting[behind], 0);
	}
	return true;
}

/* From the sender's last interval on, trim_wait() must come first. */
static bool is_at_the_end(const struct pairing *pairing)
{
	size_t left = json_array_size(pairing->waiting[SENDER]);

	if (left != 1)
		return !left;
	return pairing->ended[SENDER] ||
	       cut_of(pairing, SENDER) == periods_in(pairing, start_of(first(pairing, SENDER)));
}

json_t *pairing_take(struct pairing *pairing)
{
	json_t *interval;
	enum side side;

	if (!line_up(pairing) || (is_at_the_end(pairing) && !is_over(pairing)) ||
	    (!first(pairing, SENDER) && !first(pairing, RECEIVER)))
		return NULL;
	interval = json_object();
	for (side = SENDER; side < SIDES; side++) {
		json_object_set(interval, side_keys[side], first(pairing, side));
		json_array_remove(pairing->waiting[side], 0);
	}
	return interval;
}
