// SPDX-License-Identifier: GPL-2.0
#include "device_setting.h"

static const char *const outcome_words[] = {
	[OUTCOME_REFUSED] = "refused", [OUTCOME_UNSUPPORTED] = "unsupported",
	[OUTCOME_UNKNOWN] = "unknown", [OUTCOME_ROUNDED] = "rounded",
	[OUTCOME_DONE] = "done",
};

DEFINE_ENUM(setting_outcome, outcome_words);
DEFINE_RECORD(setting_answer, SETTING_ANSWER_FIELDS);
