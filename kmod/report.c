// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>

#include "proto/intake.h"
#include "report.h"

/* configfs keeps a copy for each open file, which no limit of the reader's counts. */
#define SGEN_PUBLIC_TABLE_MAX SZ_1M
/* A reader lets a worker run again after this many streams. */
#define SGEN_VISIT_BATCH 256

struct sgen_table {
	char *text; /* NULL once it could not grow */
	int error;
	size_t len;
	size_t room;
	struct sgen_intake *held; /* of the stream whose rows are being added */
};

/* Call @visit for each stream that a worker has, while that worker stands still. */
static void sgen_report_visit(struct sgen_run *run,
			      void (*visit)(struct sgen_fsm *fsm, void *context), void *context)
{
	struct sgen_worker *worker;
	struct sgen_fsm *fsm;
	u32 visited = 0;

	list_for_each_entry(worker, &run->supervisor.workers, member.link) {
		mutex_lock(&worker->lock);
		list_for_each_entry(fsm, &worker->member.streams, link) {
			visit(fsm, context);
			if (++visited % SGEN_VISIT_BATCH)
				continue;
			mutex_unlock(&worker->lock);
			cond_resched();
			mutex_lock(&worker->lock);
		}
		mutex_unlock(&worker->lock);
	}
}

static void sgen_report_add_fsm(struct sgen_fsm *fsm, void *total)
{
	sgen_intake_hold(to_stream(fsm)->intake);
	sgen_fsm_report(fsm, ktime_get_ns(), total);
	sgen_intake_resume(to_stream(fsm)->intake);
}

int sgen_report_stats(struct sgen_run *run, char text[SGEN_REPORT_TEXT])
{
	struct sgen_stats stats = {};
	struct sgen_worker *worker;
	int len;

	sgen_stats_set(&stats, SGEN_STAT_STATE, SGEN_STATE_IDLE);
	if (run) {
		sgen_supervisor_report(&run->supervisor, &stats);
		sgen_report_visit(run, sgen_report_add_fsm, &stats);
		list_for_each_entry(worker, &run->supervisor.workers, member.link)
			sgen_stats_add(&stats, SGEN_STAT_WORKER_CPU_NS, sgen_worker_cpu_ns(worker));
	}
	len = sgen_stats_format(&stats, text);
	if (run && run->run_state.size_counts)
		len += sgen_size_counts_format(run->run_state.size_counts, text + len);
	return len;
}

/* Returns where SGEN_STATS_TEXT more bytes fit, or NULL. */
static char *sgen_table_end(struct sgen_table *table)
{
	char *larger;

	if (table->text && table->room - table->len < SGEN_STATS_TEXT) {
		table->room *= 2;
		if (table->room > SGEN_PUBLIC_TABLE_MAX && !capable(CAP_NET_ADMIN))
			table->error = -EPERM;
		larger = table->error ? NULL : kvmalloc(table->room, GFP_KERNEL);
		if (larger)
			memcpy(larger, table->text, table->len);
		kvfree(table->text);
		table->text = larger;
	}
	cond_resched();
	return table->text ? table->text + table->len : NULL;
}

static void sgen_table_add_row(const struct sgen_row *row, void *context)
{
	struct sgen_table *table = context;
	char *end;

	/* The row is a copy, and the table may have to grow. */
	sgen_intake_resume(table->held);
	end = sgen_table_end(table);
	if (end)
		table->len += sgen_row_format(row, end);
	sgen_intake_hold(table->held);
}

static void sgen_table_add_bucket(const struct sgen_bucket *bucket, void *context)
{
	struct sgen_table *table = context;
	char *end = sgen_table_end(table);

	if (end)
		table->len += sprintf(end, "%llu %llu %llu\n", bucket->from_ns, bucket->to_ns,
				      bucket->count);
}

static struct sgen_table sgen_table_create(void)
{
	return (struct sgen_table){ .text = kvmalloc(2 * SGEN_STATS_TEXT, GFP_KERNEL),
				    .room = 2 * SGEN_STATS_TEXT };
}

static ssize_t sgen_table_finish(const struct sgen_table *table, char **text)
{
	*text = table->text;
	return table->text ? (ssize_t)table->len : table->error ?: -ENOMEM;
}

ssize_t sgen_report_histogram(struct sgen_run *run, char **text)
{
	struct sgen_table table = sgen_table_create();

	if (run)
		sgen_histogram_walk(run->run_state.latency, sgen_table_add_bucket, &table);
	return sgen_table_finish(&table, text);
}

static void sgen_table_add_size(const struct sgen_size_count *count, void *context)
{
	struct sgen_table *table = context;
	char *end = sgen_table_end(table);

	if (end)
		table->len += sprintf(end, "%u %llu %llu\n", count->size, count->lost,
				      count->damaged);
}

ssize_t sgen_report_sizes(struct sgen_run *run, char **text)
{
	struct sgen_table table = sgen_table_create();

	if (run && run->run_state.size_counts)
		sgen_size_counts_walk(run->run_state.size_counts, sgen_table_add_size, &table);
	return sgen_table_finish(&table, text);
}

static void sgen_table_add_fsm(struct sgen_fsm *fsm, void *context)
{
	struct sgen_table *table = context;

	table->held = to_stream(fsm)->intake;
	sgen_intake_hold(table->held);
	sgen_fsm_rows(fsm, ktime_get_ns(), sgen_table_add_row, table);
	sgen_intake_resume(table->held);
}

ssize_t sgen_report_rows(struct sgen_run *run, char **text)
{
	struct sgen_table table = sgen_table_create();
	struct sgen_fsm *fsm;

	if (run) {
		list_for_each_entry(fsm, &run->supervisor.ended, link)
			sgen_table_add_fsm(fsm, &table);
		sgen_report_visit(run, sgen_table_add_fsm, &table);
	}
	return sgen_table_finish(&table, text);
}
