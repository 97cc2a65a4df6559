// SPDX-License-Identifier: GPL-2.0
#include <net/rps.h>
