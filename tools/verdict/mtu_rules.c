// SPDX-License-Identifier: GPL-2.0
/* Packets that were too large for a device on their way */
#include <math.h>

#include "probe/drivers.h"
#include "rules.h"

/* A datagram's last fragment may still fit, and can be up to half of it. */
#define TAKEN_MOST 0.75

static const char advice[] =
	"give both ends of the link the same MTU, or send smaller packets (-l, --mss)";

/* A veth's sender is told of each drop, so there they are not losses. */
static double undelivered(const struct scene *scene)
{
	return missing_packets(scene) + amount(scene->sender->figures, "refused_sends");
}

static bool explains_loss(const struct scene *scene, double drops)
{
	return drops && 2 * drops >= undelivered(scene) &&
	       (loss_holds_back(scene) || sender_was_refused(scene));
}

/* Many NICs take frames beyond their MTU, so a difference alone proves nothing. */
static bool turned_them_away(const struct scene *scene, const struct hop *hop)
{
	const json_t *sender = scene->sender->figures;
	double drops = fmax(driver_count(hop->device, DRIVER_OVERSIZE_FRAMES),
			    amount(hop->counters, "rx_length_errors"));

	if (explains_loss(scene, drops))
		return true;
	/* Without such a count, nothing may have arrived, not even at the device. */
	return scene->receiver->figures && !scene->bytes &&
	       amount(hop->counters, "rx_bytes") <
		       TAKEN_MOST * (amount(sender, "bytes") +
				     amount(sender, "refused_sends") * scene->packing.payload);
}

static const struct hop *senders_device(const struct scene *scene)
{
	return scene->hops_end > scene->hops && scene->hops->site == scene->sender ? scene->hops :
										     NULL;
}

json_t *mtu_mismatch(const struct scene *scene)
{
	double packet = fmax(scene->packing.full_bytes, scene->packing.last_bytes), mtu, oversize;
	const struct hop *first = senders_device(scene), *hop;

	for (hop = scene->hops; hop < scene->hops_end; hop++) {
		if (hop->site == scene->sender || !hop->carrier)
			continue;
		mtu = amount(hop->device, "mtu");
		if (first && mtu && packet > mtu && turned_them_away(scene, hop))
			return blame("mtu", advice,
				     "%.64s has MTU %.0f and %.64s has MTU %.0f, so packets of %.0f bytes were dropped",
				     hop_title(first).text, amount(first->device, "mtu"),
				     hop_title(hop).text, mtu, packet);
		/* Where our packets fit, those may be someone else's; but not if ours all went. */
		oversize = driver_count(hop->device, DRIVER_OVERSIZE_FRAMES);
		if ((!first || !scene->bytes) && explains_loss(scene, oversize))
			return blame("mtu", advice,
				     "%.64s has MTU %.0f, and dropped %.0f frames as too long",
				     hop_title(hop).text, mtu, oversize);
	}
	return NULL;
}
