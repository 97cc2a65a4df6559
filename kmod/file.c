// SPDX-License-Identifier: GPL-2.0
#include <linux/fadvise.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "file.h"

/* Read at a time */
#define SGEN_LOAD_PAGES (SZ_1M >> PAGE_SHIFT)

struct sgen_file {
	struct kref refs;
	struct file *file;
	struct page *zeros; /* stands in for the holes of a tmpfs file */
	struct work_struct load;
	unsigned long loading; /* bit 0; whoever sets it owns @wanted */
	pgoff_t wanted;
	int error;
};

static struct workqueue_struct *sgen_loaders;

static bool sgen_is_tmpfs(const struct address_space *mapping)
{
	return IS_ENABLED(CONFIG_SHMEM) && mapping->host->i_sb->s_magic == TMPFS_MAGIC;
}

static u64 sgen_file_size(const struct sgen_file *file)
{
	/* A block device may be larger than the page cache can index. */
	return min_t(u64, i_size_read(file->file->f_mapping->host), MAX_LFS_FILESIZE);
}

/* Reading one through the page cache would fill it, for good. */
static bool sgen_is_hole(struct address_space *mapping, pgoff_t index)
{
	return sgen_is_tmpfs(mapping) && !xa_load(&mapping->i_pages, index);
}

static struct page *sgen_file_read_page(struct sgen_file *file, pgoff_t index)
{
	struct address_space *mapping = file->file->f_mapping;
	struct page *page;

	if (sgen_is_tmpfs(mapping))
		return shmem_read_mapping_page(mapping, index);
	filemap_invalidate_lock_shared(mapping);
	page = read_mapping_page(mapping, index, file->file);
	filemap_invalidate_unlock_shared(mapping);
	return page;
}

/* One piece of advice is taken only as far as the device's readahead window. */
static void sgen_file_read_ahead(struct file *file, pgoff_t from)
{
	pgoff_t step = min_not_zero((pgoff_t)file->f_ra.ra_pages, (pgoff_t)SGEN_LOAD_PAGES);
	pgoff_t index;

	for (index = from; index - from < 2 * SGEN_LOAD_PAGES; index += step)
		vfs_fadvise(file, (loff_t)index << PAGE_SHIFT, step << PAGE_SHIFT,
			    POSIX_FADV_WILLNEED);
}

static void sgen_file_load(struct work_struct *work)
{
	struct sgen_file *file = container_of(work, struct sgen_file, load);
	struct address_space *mapping = file->file->f_mapping;
	pgoff_t end = DIV_ROUND_UP_ULL(sgen_file_size(file), PAGE_SIZE);
	pgoff_t index = file->wanted;
	struct page *page;

	end = min(end, index + SGEN_LOAD_PAGES);
	sgen_file_read_ahead(file->file, index);
	/* Once ours is the last reference, nobody wants the rest. */
	for (; index < end && kref_read(&file->refs) > 1; index++) {
		if (sgen_is_hole(mapping, index))
			continue;
		page = sgen_file_read_page(file, index);
		if (IS_ERR(page)) {
			if (index == file->wanted)
				WRITE_ONCE(file->error, PTR_ERR(page));
			break;
		}
		put_page(page);
	}
	clear_bit_unlock(0, &file->loading);
	sgen_file_put(file);
	/* Safe in the module's own code: its exit waits for this workqueue. */
	module_put(THIS_MODULE);
}

static bool sgen_is_on_configfs(const char *directory)
{
	struct path path;
	bool found;

	if (kern_path(directory, LOOKUP_FOLLOW, &path))
		return false;
	found = !strcmp(path.dentry->d_sb->s_type->name, "configfs");
	path_put(&path);
	return found;
}

/*
 * This is called within a write to configfs, which rmdir waits for with its
 * directories locked.  So a look-up must stop short of those.
 */
static bool sgen_enters_configfs(const char *path)
{
	char directory[SGEN_SETTING_TEXT];
	const char *slash = path;

	if (*path != '/' && sgen_is_on_configfs("."))
		return true;
	while ((slash = strchr(slash + 1, '/'))) {
		strscpy(directory, path, slash - path + 1);
		if (sgen_is_on_configfs(directory))
			return true;
	}
	return false;
}

static bool sgen_is_storage(const struct inode *inode)
{
	return S_ISREG(inode->i_mode) || S_ISBLK(inode->i_mode);
}

/* Merely to open another kind of device can set it going, as with a watchdog. */
static struct file *sgen_open_storage(const char *name)
{
	struct path path;
	int err = kern_path(name, LOOKUP_FOLLOW, &path);

	if (err)
		return ERR_PTR(err);
	err = sgen_is_storage(d_inode(path.dentry)) ? 0 : -ESPIPE;
	path_put(&path);
	/* The name may have become a FIFO's meanwhile. */
	return err ? ERR_PTR(err) :
		     filp_open(name, O_RDONLY | O_LARGEFILE | O_NONBLOCK | O_NOCTTY, 0);
}

struct sgen_file *sgen_file_open(const char *path, struct sgen_error *error)
{
	struct address_space *mapping;
	struct sgen_file *file;
	struct file *opened;

	if (sgen_enters_configfs(path)) {
		sgen_fail(error, -EINVAL, "file: '%.100s' leads into configfs; give its full path",
			  path);
		return NULL;
	}
	opened = sgen_open_storage(path);
	if (IS_ERR(opened)) {
		sgen_file_failed(path, PTR_ERR(opened), error);
		return NULL;
	}
	mapping = opened->f_mapping;
	if (!sgen_is_storage(mapping->host) ||
	    !(mapping->a_ops->read_folio || sgen_is_tmpfs(mapping))) {
		sgen_file_failed(path, -ESPIPE, error);
		goto put_file;
	}
	file = kzalloc(sizeof(*file), GFP_KERNEL);
	if (file)
		file->zeros = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!file || !file->zeros) {
		sgen_file_failed(path, -ENOMEM, error);
		goto free_file;
	}
	kref_init(&file->refs);
	INIT_WORK(&file->load, sgen_file_load);
	file->file = opened;
	return file;

free_file:
	kfree(file);
put_file:
	fput(opened);
	return NULL;
}

static struct sgen_file *sgen_file_get(struct sgen_file *file)
{
	kref_get(&file->refs);
	return file;
}

static void sgen_file_release(struct kref *refs)
{
	struct sgen_file *file = container_of(refs, struct sgen_file, refs);

	fput(file->file);
	put_page(file->zeros);
	kfree(file);
}

void sgen_file_put(struct sgen_file *file)
{
	if (file)
		kref_put(&file->refs, sgen_file_release);
}

u64 sgen_file_begin(struct sgen_file *file)
{
	WRITE_ONCE(file->error, 0);
	return sgen_file_size(file);
}

static int sgen_file_miss(struct sgen_file *file, pgoff_t index)
{
	if (READ_ONCE(file->error))
		return -ENODATA;
	if (!test_and_set_bit_lock(0, &file->loading)) {
		file->wanted = index;
		__module_get(THIS_MODULE);
		queue_work(sgen_loaders, &sgen_file_get(file)->load);
	}
	return -EINPROGRESS;
}

/* Returns a reference, or NULL if the page has yet to be read. */
static struct page *sgen_file_find_page(struct sgen_file *file, pgoff_t index)
{
	struct page *page = find_get_page(file->file->f_mapping, index);

	if (page && PageUptodate(page))
		return page;
	if (page)
		put_page(page);
	if (!sgen_is_hole(file->file->f_mapping, index))
		return NULL;
	get_page(file->zeros);
	return file->zeros;
}

int sgen_file_lookup(struct sgen_file *file, u64 offset, u32 len, struct bio_vec *pieces, int room)
{
	int count;

	if (offset + len > sgen_file_size(file))
		return -ENODATA;
	for (count = 0; len && count < room; count++) {
		struct page *page = sgen_file_find_page(file, offset >> PAGE_SHIFT);
		struct bio_vec *piece = &pieces[count];

		if (!page)
			return count ?: sgen_file_miss(file, offset >> PAGE_SHIFT);
		piece->bv_page = page;
		piece->bv_offset = offset_in_page(offset);
		piece->bv_len = min_t(u32, len, PAGE_SIZE - piece->bv_offset);
		offset += piece->bv_len;
		len -= piece->bv_len;
	}
	return count;
}

int sgen_files_init(void)
{
	sgen_loaders = alloc_workqueue("sockgen_file", WQ_UNBOUND | WQ_FREEZABLE, 0);
	return sgen_loaders ? 0 : -ENOMEM;
}

void sgen_files_exit(void)
{
	destroy_workqueue(sgen_loaders);
}
