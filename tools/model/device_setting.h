/* SPDX-License-Identifier: GPL-2.0 */
/* What came of reading or changing one setting of a device */
#ifndef SGEN_MODEL_DEVICE_SETTING_H
#define SGEN_MODEL_DEVICE_SETTING_H

#include "codec.h"

enum outcome_id {
	OUTCOME_REFUSED, /* The driver has the setting, but did not take the value. */
	OUTCOME_UNSUPPORTED, /* The device lacks the setting, or it is fixed. */
	OUTCOME_UNKNOWN, /* The name is neither ethtool's nor one of the driver's private flags. */
	OUTCOME_ROUNDED, /* The driver took another number than it was given. */
	OUTCOME_DONE,
};

DECLARE_ENUM(setting_outcome, outcome_id);

/*
 * `value` is read back from the device, and is 0 or 1 for a switch.  `least` and `most`
 * are present where the driver states them.  `message` is a whole sentence, which ends
 * with the driver's own words if it had any.
 */
#define SETTING_ANSWER_FIELDS(F)    \
	F(outcome, setting_outcome) \
	F(value, integer)           \
	F(least, integer)           \
	F(most, integer)            \
	F(message, text)
DECLARE_RECORD(setting_answer, SETTING_ANSWER_FIELDS);

#endif
