// SPDX-License-Identifier: GPL-2.0
#include "traits.h"
#include "workload/workload.h"

const struct sgen_protocol sgen_protocol_table[SGEN_PROTOCOLS] = {
#define SGEN_PROTOCOL(id, word, ...) { .name = #word, .acronym = #id, __VA_ARGS__ },
#include "protocol_table.h"
};

const struct sgen_role_traits sgen_role_table[SGEN_ROLES] = {
/* clang-format off */
#define SGEN_ROLE(id, word, ...) \
	[SGEN_##id] = { .name = #word, __VA_ARGS__ },
/* clang-format on */
#include "role_table.h"
};
