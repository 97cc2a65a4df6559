// SPDX-License-Identifier: GPL-2.0
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "proto/intake.h"
#include "txbuf.h"
#include "worker.h"

/* Whoever wins this puts the stream on a list, so it is never on two. */
static bool sgen_worker_claim(struct sgen_stream *stream)
{
	return !test_and_set_bit(0, &stream->queued);
}

void sgen_worker_wake(struct sgen_stream *stream)
{
	struct sgen_worker *worker = stream->worker;

	if (sgen_worker_claim(stream) && llist_add(&stream->handover, &worker->woken))
		wake_up_process(worker->task);
}

static void sgen_worker_socket_ready(void *stream)
{
	sgen_worker_wake(stream);
}

static void sgen_worker_requeue(struct sgen_worker *worker, struct sgen_stream *stream)
{
	if (sgen_worker_claim(stream))
		list_add_tail(&stream->ready, &worker->ready);
}

static void sgen_worker_cancel_timer(struct sgen_worker *worker, struct sgen_stream *stream)
{
	if (timerqueue_node_queued(&stream->timer))
		timerqueue_del(&worker->timers, &stream->timer);
}

static void sgen_worker_set_timer(struct sgen_worker *worker, struct sgen_stream *stream,
				  u64 until_ns)
{
	/* An earlier timer stands: one run too many is cheaper than moving it. */
	if (until_ns > KTIME_MAX ||
	    (timerqueue_node_queued(&stream->timer) && stream->timer.expires <= until_ns))
		return;
	sgen_worker_cancel_timer(worker, stream);
	stream->timer.expires = until_ns;
	timerqueue_add(&worker->timers, &stream->timer);
}

static void sgen_worker_gather(struct sgen_worker *worker, u64 now)
{
	struct sgen_stream *stream, *next;
	struct timerqueue_node *timer;
	struct llist_node *woken;

	if (!llist_empty(&worker->woken)) {
		woken = llist_reverse_order(llist_del_all(&worker->woken));
		llist_for_each_entry_safe(stream, next, woken, handover)
			list_add_tail(&stream->ready, &worker->ready);
	}
	while ((timer = timerqueue_getnext(&worker->timers)) && timer->expires <= now) {
		timerqueue_del(&worker->timers, timer);
		sgen_worker_requeue(worker, container_of(timer, struct sgen_stream, timer));
	}
}

static void sgen_worker_hand_back(struct sgen_worker *worker, struct sgen_stream *stream)
{
	sgen_watch_stop(&stream->watch);
	sgen_worker_cancel_timer(worker, stream);
	/* If someone has just woken it, it comes by here once more. */
	if (!sgen_worker_claim(stream))
		return;
	llist_add(&stream->handover, &worker->pool->ended);
	worker->pool->notify(worker->pool->context);
}

/* Returns the time, if the batch has read the clock at its end; else 0. */
static u64 sgen_worker_serve(struct sgen_worker *worker, u64 now)
{
	struct sgen_stream *stream = list_first_entry(&worker->ready, struct sgen_stream, ready);
	const struct sgen_role_traits *role = &stream->fsm.run_state->plan.role;
	struct sgen_fsm *fsm = &stream->fsm;
	enum sgen_phase phase;
	struct sgen_wait wait;
	bool alive, changed;
	u64 ended_ns;

	list_del(&stream->ready);
	/* A full barrier: an event either shows in this batch, or wakes us again. */
	test_and_clear_bit(0, &stream->queued);

	mutex_lock(&worker->lock);
	sgen_intake_hold(stream->intake);
	phase = fsm->phase;
	alive = sgen_fsm_run(fsm, now, &wait);
	changed = fsm->phase != phase;
	ended_ns = fsm->now;
	sgen_intake_resume(stream->intake);
	mutex_unlock(&worker->lock);

	if (!alive) {
		sgen_worker_hand_back(worker, stream);
		return 0;
	}
	if (changed)
		worker->pool->notify(worker->pool->context);

	/* A watched socket costs a call for each packet, so watch only to wait. */
	if (!wait.for_socket) {
		sgen_watch_stop(&stream->watch);
	} else if (wait.for_socket != stream->watching) {
		sgen_watch_start(&stream->watch, stream->endpoint.sock,
				 wait.for_socket == SGEN_READABLE ? EPOLLIN : EPOLLIN | EPOLLOUT,
				 sgen_worker_socket_ready, stream);
		wait.until_ns = 0;
	}
	stream->watching = wait.for_socket;
	if (wait.until_ns <= now)
		sgen_worker_requeue(worker, stream);
	else
		sgen_worker_set_timer(worker, stream, wait.until_ns);
	/* An end of a request/response test sends after it has read the clock. */
	return ended_ns != now && !(role->sends && role->receives) ? ended_ns : 0;
}

static void sgen_worker_sleep(struct sgen_worker *worker)
{
	struct timerqueue_node *timer = timerqueue_getnext(&worker->timers);

	set_current_state(TASK_INTERRUPTIBLE);
	if (llist_empty(&worker->woken) && !kthread_should_stop() && !freezing(current))
		schedule_hrtimeout(timer ? &timer->expires : NULL, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
}

static int sgen_worker_thread(void *data)
{
	struct sgen_worker *worker = data;
	bool was_frozen;
	u64 now = 0;

	set_freezable();
	while (!kthread_freezable_should_stop(&was_frozen)) {
		if (cond_resched() || was_frozen || !now)
			now = ktime_get_ns();
		sgen_worker_gather(worker, now);
		if (list_empty(&worker->ready)) {
			sgen_worker_sleep(worker);
			now = 0;
		} else {
			now = sgen_worker_serve(worker, now);
		}
	}
	return 0;
}

static void sgen_worker_free(struct sgen_worker *worker)
{
	sgen_txbuf_destroy(worker->txbuf);
	sgen_rxbuf_free(&worker->rxbuf);
	mutex_destroy(&worker->lock);
	kfree(worker);
}

static int sgen_worker_get_buffers(struct sgen_worker *worker, int node)
{
	struct sgen_run_state *run_state = worker->pool->run_state;

	if (sgen_run_state_add_histogram(run_state, node, &worker->member.latency))
		return -ENOMEM;
	if (run_state->plan.role.receives &&
	    sgen_rxbuf_init(&worker->rxbuf, &run_state->settings, node))
		return -ENOMEM;
	if (!run_state->plan.role.sends)
		return 0;
	worker->txbuf = sgen_txbuf_create(run_state, worker->pool->file, node);
	return worker->txbuf ? 0 : -ENOMEM;
}

struct sgen_worker *sgen_worker_start(struct sgen_worker_pool *pool, int cpu)
{
	int node = cpu_to_node(cpu);
	struct sgen_worker *worker;
	int err;

	worker = kzalloc_node(sizeof(*worker), GFP_KERNEL, node);
	if (!worker)
		return ERR_PTR(-ENOMEM);
	worker->pool = pool;
	worker->member.cpu = cpu;
	/* The first takes its CPU's queue, to differ from other flows; the rest follow. */
	worker->tx_queue = pool->next_tx_queue ?: cpu;
	mutex_init(&worker->lock);
	INIT_LIST_HEAD(&worker->ready);
	timerqueue_init_head(&worker->timers);

	err = sgen_worker_get_buffers(worker, node);
	if (err)
		goto free_worker;
	worker->task = kthread_create_on_node(sgen_worker_thread, worker, node, "sockgen/%d:%s",
					      cpu, pool->name);
	if (IS_ERR(worker->task)) {
		err = PTR_ERR(worker->task);
		goto free_worker;
	}
	/* If its CPU goes offline, the thread moves and lives. */
	kthread_bind(worker->task, cpu);
	get_task_struct(worker->task);
	wake_up_process(worker->task);
	pool->next_tx_queue = worker->tx_queue + 1;
	return worker;

free_worker:
	sgen_worker_free(worker);
	return ERR_PTR(err);
}

u64 sgen_worker_cpu_ns(const struct sgen_worker *worker)
{
	const u64 *runtime = &worker->task->se.sum_exec_runtime;
	u64 cpu_ns;

	/* A 32-bit CPU reads it in halves. */
	do
		cpu_ns = READ_ONCE(*runtime);
	while (cpu_ns != READ_ONCE(*runtime));
	return cpu_ns;
}

u64 sgen_worker_stop(struct sgen_worker *worker)
{
	u64 cpu_ns;

	kthread_stop(worker->task);
	cpu_ns = sgen_worker_cpu_ns(worker);
	put_task_struct(worker->task);
	sgen_worker_free(worker);
	return cpu_ns;
}
