// SPDX-License-Identifier: GPL-2.0
/* Drops for which the kernel gave a reason */
#include "reasons.h"
#include "rules.h"

struct search {
	const struct path *path;
	bool filters_only;
	struct named_drop found;
};

/* What was traced for only part of the run is taken to have gone on. */
static double in_whole_run(const struct path *path, const struct named_drop *drop)
{
	double span_ns = drop->name ? amount(drop->snapshot->drop_reasons_span_ns) : 0;

	return drop->packets * (span_ns ? fmax(path->elapsed_ns / span_ns, 1) : 1);
}

static double refusals(const struct path *path)
{
	const struct flow_result *sender = path->sender->result;

	return amount(sender->refused_sends) * fmax(amount(sender->gso_segments), 1);
}

/* A refused send goes again, so its drop explains no loss. */
static double weight(const struct path *path, const struct named_drop *drop)
{
	double packets = in_whole_run(path, drop);

	if (drop->snapshot == path->sender->snapshot && missing_packets(path))
		return packets - refusals(path);
	return packets;
}

static void keep_if_commoner(const struct named_drop *drop, void *context)
{
	struct search *search = context;

	if ((!search->filters_only || reason_traits(drop->name)->filter) &&
	    weight(search->path, drop) > fmax(weight(search->path, &search->found), 0))
		search->found = *drop;
}

/* Its name is NULL if there is none. */
static struct named_drop commonest(const struct path *path, bool filters_only)
{
	struct search search = { path, filters_only };

	visit_drops(path->direction, keep_if_commoner, &search);
	return search.found;
}

static bool explains_loss(const struct path *path, const struct named_drop *drop)
{
	return drop->name && 2 * weight(path, drop) >= (missing_packets(path) ?: refusals(path));
}

static const struct count_map_entry *busiest_filter(const struct device *device, const char *hook)
{
	const struct count_map_entry *entry, *busiest = NULL;

	for_each_item(entry, &device->filter_drops)
		if (!strncmp(text_of(entry->key), hook, strlen(hook)) &&
		    (!busiest || entry->value.value > busiest->value.value))
			busiest = entry;
	return busiest;
}

static struct human by_which_filter(const struct named_drop *drop)
{
	const char *hook = strcmp(drop->name, "TC_EGRESS") ? "ingress" : "egress";
	const struct count_map_entry *filter;
	const struct device *device;

	for_each_item(device, &drop->snapshot->devices) {
		filter = strncmp(drop->name, "TC_", strlen("TC_")) ? NULL :
								     busiest_filter(device, hook);
		if (filter)
			return human_format(", by %.15s's filter %.48s", text_of(device->name),
					    text_of(filter->key));
	}
	return (struct human){};
}

static struct human describe(const struct named_drop *drop)
{
	return human_format("%s%lld dropped as %.84s%.80s",
			    drop->snapshot->drop_reasons_span_ns.present ? "at least " : "",
			    drop->packets, drop_title(drop).text, by_which_filter(drop).text);
}

struct finding filter(const struct path *path)
{
	struct named_drop drop = commonest(path, true);

	if (!explains_loss(path, &drop) || !(loss_holds_back(path) || sender_was_refused(path)))
		return no_finding;
	if (!missing_packets(path))
		return blame("filter", reason_traits(drop.name)->advice,
			     "%.0f sends were refused; %.200s",
			     amount(path->sender->result->refused_sends), describe(&drop).text);
	return blame("filter", reason_traits(drop.name)->advice, "%.64s; %.180s",
		     describe_loss(path).text, describe(&drop).text);
}

/* A path that never passed anything did not stall. */
struct finding filter_of_all(const struct path *path)
{
	return path->receiver->result->present && !path->bytes ? filter(path) : no_finding;
}

struct drop_reason main_drop_reason(const struct path *path)
{
	struct named_drop drop = commonest(path, false);

	if (!drop.name ||
	    !(missing_packets(path) || refusals(path) || amount(path->sender->result->lost)))
		return (struct drop_reason){};
	return (struct drop_reason){
		.present = true,
		.name = text_new(drop.name),
		.host = text_new(drop.host),
		.packets = integer_of(drop.packets),
		.sampled = boolean_of(drop.snapshot->drop_reasons_span_ns.present),
	};
}

struct human mention_loss(const struct path *path, struct finding *finding)
{
	struct named_drop drop = commonest(path, false);
	bool is_loss = !strcmp(finding->cause, "loss");
	struct human loss = {};

	if (!missing_packets(path) || !strcmp(finding->cause, "filter"))
		return loss;
	/* The advice for these causes knows no better, or would only lose more. */
	if (explains_loss(path, &drop) && reason_traits(drop.name)->advice &&
	    (is_loss || !strcmp(finding->cause, "unknown") ||
	     !strcmp(finding->cause, "requested-rate")))
		finding->advice = reason_traits(drop.name)->advice;
	if (!is_loss)
		loss = human_format("; %.64s", describe_loss(path).text);
	return drop.name ? human_format("%.66s; %.180s", loss.text, describe(&drop).text) : loss;
}
