/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file to send.  Workers only ever look in the page cache.  What is missing
 * there is read by a work item that nobody waits for, so a slow file holds up
 * neither the other streams nor a stop.
 */
#ifndef SGEN_FILE_H
#define SGEN_FILE_H

#include <linux/bvec.h>

#include "core/settings.h"

struct sgen_file;

/* With the caller's rights, and from its working directory.  It may block. */
struct sgen_file *sgen_file_open(const char *path, struct sgen_error *error);
void sgen_file_put(struct sgen_file *file);
/* Forget an earlier run's read error, and return the size. */
u64 sgen_file_begin(struct sgen_file *file);

/*
 * Fill up to @room pieces with referenced pages, from @offset on.  Returns how
 * many; -EINPROGRESS while the first is being read; or why it cannot be.
 */
int sgen_file_lookup(struct sgen_file *file, u64 offset, u32 len, struct bio_vec *pieces, int room);

int sgen_files_init(void);
void sgen_files_exit(void);

#endif
