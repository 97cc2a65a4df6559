// SPDX-License-Identifier: GPL-2.0
#include "run.h"

DEFINE_RECORD(interval, INTERVAL_FIELDS);
DEFINE_LIST(interval_list, interval);
DEFINE_RECORD(latency, LATENCY_FIELDS);
DEFINE_RECORD(under_load, UNDER_LOAD_FIELDS);
DEFINE_RECORD(observation, OBSERVATION_FIELDS);
DEFINE_LIST(observation_list, observation);
DEFINE_RECORD(drops, DROPS_FIELDS);
DEFINE_RECORD(drop_reason, DROP_REASON_FIELDS);
DEFINE_RECORD(bottleneck, BOTTLENECK_FIELDS);
DEFINE_RECORD(direction, DIRECTION_FIELDS);
DEFINE_LIST(direction_list, direction);
DEFINE_RECORD(trial_mark, TRIAL_MARK_FIELDS);
DEFINE_RECORD(run, RUN_FIELDS);
DEFINE_LIST(run_list, run);
