// SPDX-License-Identifier: GPL-2.0
/* Where even this fails, the build is broken, and no other probe says anything of the kernel. */
#include <linux/skbuff.h>
