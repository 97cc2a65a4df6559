// SPDX-License-Identifier: GPL-2.0
#include "traits.h"

const struct sgen_protocol sgen_protocol_table[SGEN_PROTOCOLS] = {
#define SGEN_PROTOCOL(id, word, ...) { .name = #word, .acronym = #id, __VA_ARGS__ },
#include "protocol_table.h"
};

const struct sgen_role_traits sgen_role_table[SGEN_ROLES] = {
#define SGEN_ROLE(id, word, ...) { __VA_ARGS__ },
#include "role_table.h"
};
