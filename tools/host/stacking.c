// SPDX-License-Identifier: GPL-2.0
/* From the device of a route down to those that carried the traffic */
#include <math.h>

#include "collectors.h"
#include "snapshot.h"

/* A member of a bond with less of its traffic than this only stood by. */
#define MEMBER_SHARE 0.01

json_t *device_named(json_t *devices, const char *name)
{
	const char *key;
	json_t *device;

	json_object_foreach(devices, key, device)
		if (!strcmp(word(device, "name"), name))
			return device;
	return NULL;
}

static bool is_below(const json_t *lower, const json_t *upper)
{
	return exact(lower, "master") == exact(upper, "index") ||
	       exact(lower, "index") == exact(upper, "link");
}

void pick_all_below(json_t *devices, json_t *device)
{
	const char *key;
	json_t *lower;

	json_object_set_new(device, "carrier", json_true());
	json_object_foreach(devices, key, lower)
		if (is_below(lower, device) && !has(lower, "carrier"))
			pick_all_below(devices, lower);
}

static double traffic(const json_t *device, const char *counter)
{
	return figure(json_object_get(device, "counters"), counter);
}

/* A bridge's other ports may be busier, so ours is the one that did as the bridge did. */
static json_t *likest_below(json_t *devices, const json_t *device, const char *counter)
{
	double least = INFINITY, gap;
	json_t *lower, *likest = NULL;
	const char *key;

	json_object_foreach(devices, key, lower) {
		gap = fabs(log((traffic(lower, counter) + 1) / (traffic(device, counter) + 1)));
		if (is_below(lower, device) && gap < least) {
			least = gap;
			likest = lower;
		}
	}
	return likest;
}

void pick_carriers(json_t *devices, json_t *device, const char *counter)
{
	const char *key, *kind = word(device, "kind");
	bool shares = !strcmp(kind, "bond") || !strcmp(kind, "team");
	json_t *lower, *likest = likest_below(devices, device, counter);

	json_object_set_new(device, "carrier", json_boolean(!likest));
	json_object_foreach(devices, key, lower) {
		if (lower != likest &&
		    !(shares && is_below(lower, device) &&
		      traffic(lower, counter) > MEMBER_SHARE * traffic(device, counter)))
			continue;
		json_object_set(lower, "upper", json_object_get(device, "name"));
		if (!has(lower, "carrier"))
			pick_carriers(devices, lower, counter);
	}
}
