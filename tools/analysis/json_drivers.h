/* SPDX-License-Identifier: GPL-2.0 */
/* The table of drivers, for code that holds a device as JSON */
#ifndef SGEN_ANALYSIS_JSON_DRIVERS_H
#define SGEN_ANALYSIS_JSON_DRIVERS_H

#include "host/drivers.h"
#include "model/json.h"

#define NAMED(json) (&(struct device){ .driver = { (char *)word(json, "driver") } })
#define driver_of(json) driver_of(NAMED(json))
#define driver_counter_kind(json, name) driver_counter_kind(NAMED(json), name)
#define driver_settling_ns(json) driver_settling_ns(NAMED(json))
#define driver_count json_driver_count

static inline double json_driver_count(const json_t *device, enum driver_counter kind)
{
	const char *name;
	double sum = 0;
	json_t *value;

	json_object_foreach(json_object_get(device, "driver_counters"), name, value)
		if (driver_counter_kind(device, name) == kind)
			sum += clamp_t(double, json_number_value(value), 0, SGEN_QUANTITY_MAX);
	return sum;
}

#endif
