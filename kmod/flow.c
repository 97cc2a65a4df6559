// SPDX-License-Identifier: GPL-2.0
#include "flow.h"

/* The timer wheel is coarse for long waits, so deadlines are neared in steps. */
#define SGEN_LONGEST_SLEEP_NS (200 * NSEC_PER_MSEC)

static struct workqueue_struct *sgen_supervisors;

enum sgen_state sgen_flow_state(struct sgen_flow *flow)
{
	lockdep_assert_held(&flow->lock);
	return flow->run ? sgen_run_state_state(&flow->run->run_state) : SGEN_STATE_IDLE;
}

static void sgen_flow_notify(void *context)
{
	struct sgen_flow *flow = context;

	mod_delayed_work(sgen_supervisors, &flow->work, 0);
}

static void sgen_flow_tell_owner(struct sgen_flow *flow)
{
	enum sgen_state state = sgen_flow_state(flow);

	if (state != flow->told)
		sgen_owner_tell(&flow->owner, state);
	flow->told = state;
}

static void sgen_flow_advance(struct sgen_flow *flow)
{
	u64 again = sgen_run_advance(flow->run);
	u64 now = ktime_get_ns();

	sgen_flow_tell_owner(flow);
	if (flow->run->run_state.over) {
		WRITE_ONCE(flow->runs_ended, flow->runs_started);
		wake_up_all(&flow->ended);
	} else if (again <= now) {
		sgen_flow_notify(flow);
	} else if (again != SGEN_NEVER) {
		u64 sleep_ns = min_t(u64, again - now, SGEN_LONGEST_SLEEP_NS);

		/* Not mod_delayed_work(): that could put off a notification. */
		queue_delayed_work(sgen_supervisors, &flow->work, nsecs_to_jiffies(sleep_ns) + 1);
	}
}

static void sgen_flow_supervise(struct work_struct *work)
{
	struct sgen_flow *flow = container_of(work, struct sgen_flow, work.work);

	mutex_lock(&flow->lock);
	if (sgen_owner_has_left(&flow->owner)) {
		sgen_owner_clear(&flow->owner);
		sgen_adoption_clear(&flow->adoption);
		if (flow->run)
			sgen_run_state_stop(&flow->run->run_state, SGEN_END_OWNER_CLOSED,
					    ktime_get_ns());
	}
	if (flow->run)
		sgen_flow_advance(flow);
	mutex_unlock(&flow->lock);
}

void sgen_flow_init(struct sgen_flow *flow, const char *name)
{
	strscpy(flow->name, name, sizeof(flow->name));
	mutex_init(&flow->lock);
	init_waitqueue_head(&flow->ended);
	INIT_DELAYED_WORK(&flow->work, sgen_flow_supervise);
	sgen_settings_init(&flow->settings);
	sgen_adoption_init(&flow->adoption);
	sgen_netns_track(&flow->netns);
}

static int sgen_flow_check_at_rest(struct sgen_flow *flow, struct sgen_error *error)
{
	enum sgen_state state = sgen_flow_state(flow);

	if (!sgen_state_is_active(state))
		return 0;
	return sgen_fail(error, -EBUSY, "the flow is %s; stop it first",
			 sgen_stat_word(SGEN_STAT_STATE, state));
}

int sgen_flow_set(struct sgen_flow *flow, enum sgen_setting_id id, const char *text,
		  struct sgen_error *error)
{
	struct sgen_settings trial = {};
	struct sgen_file *file = NULL;
	int err;

	/* Tried out first, without the lock: opening a file may take any time. */
	err = sgen_setting_parse(&trial, id, text, error);
	if (!err)
		err = sgen_run_check_setting(&trial, id, error);
	if (err)
		return err;
	if (*trial.file) {
		file = sgen_file_open(trial.file, error);
		if (!file)
			return error->code;
	}

	mutex_lock(&flow->lock);
	err = sgen_flow_check_at_rest(flow, error);
	if (!err) {
		sgen_setting_parse(&flow->settings, id, text, error);
		if (id == SGEN_SETTING_file)
			swap(flow->file, file);
	}
	mutex_unlock(&flow->lock);
	sgen_file_put(file);
	return err;
}

int sgen_flow_set_fds(struct sgen_flow *flow, char *text, struct sgen_error *error)
{
	int err;

	mutex_lock(&flow->lock);
	err = sgen_flow_check_at_rest(flow, error);
	if (!err)
		err = sgen_adoption_write(&flow->adoption, text, error);
	mutex_unlock(&flow->lock);
	return err;
}

int sgen_flow_set_owner(struct sgen_flow *flow, char *text, struct sgen_error *error)
{
	int err;

	mutex_lock(&flow->lock);
	err = sgen_flow_check_at_rest(flow, error);
	if (!err)
		err = sgen_owner_write(&flow->owner, text, sgen_flow_notify, flow, error);
	mutex_unlock(&flow->lock);
	return err;
}

static int sgen_flow_replace_run(struct sgen_flow *flow, struct sgen_error *error)
{
	struct sgen_run_request request = {
		.name = flow->name,
		.settings = &flow->settings,
		.adoption = &flow->adoption,
		.file = flow->file,
		.notify = sgen_flow_notify,
		.context = flow,
	};
	struct sgen_run *run;

	request.net = sgen_netns_get(&flow->netns);
	run = sgen_run_create(&request, error);
	if (request.net)
		put_net(request.net);
	if (!run)
		return error->code;
	sgen_run_destroy(flow->run);
	sgen_adoption_clear(&flow->adoption);
	flow->run = run;
	flow->runs_started++;
	sgen_flow_tell_owner(flow);
	return 0;
}

int sgen_flow_start(struct sgen_flow *flow, struct sgen_error *error)
{
	int err;

	mutex_lock(&flow->lock);
	err = sgen_flow_check_at_rest(flow, error);
	if (!err)
		err = sgen_flow_replace_run(flow, error);
	mutex_unlock(&flow->lock);
	if (err)
		return err;

	/* Sockets that are ready have their workers when the write returns. */
	sgen_flow_notify(flow);
	flush_delayed_work(&flow->work);
	return 0;
}

/* Returns the number of the run that is to end. */
static unsigned long sgen_flow_ask_to_stop(struct sgen_flow *flow)
{
	unsigned long number;

	mutex_lock(&flow->lock);
	if (flow->run)
		sgen_run_state_stop(&flow->run->run_state, SGEN_END_STOPPED, ktime_get_ns());
	number = flow->runs_started;
	mutex_unlock(&flow->lock);
	sgen_flow_notify(flow);
	return number;
}

/* By number, since another writer may start the next run at once */
static bool sgen_flow_has_ended(struct sgen_flow *flow, unsigned long number)
{
	return (long)(READ_ONCE(flow->runs_ended) - number) >= 0;
}

void sgen_flow_stop(struct sgen_flow *flow)
{
	unsigned long number = sgen_flow_ask_to_stop(flow);

	wait_event_killable(flow->ended, sgen_flow_has_ended(flow, number));
}

/*
 * configfs lets no read or write in any more.  A run that is over has no
 * workers and watches no socket, so with the owner cleared, nothing is left that
 * could queue the supervisor again.
 */
void sgen_flow_destroy(struct sgen_flow *flow)
{
	unsigned long number = sgen_flow_ask_to_stop(flow);

	wait_event(flow->ended, sgen_flow_has_ended(flow, number));
	mutex_lock(&flow->lock);
	sgen_owner_clear(&flow->owner);
	mutex_unlock(&flow->lock);
	cancel_delayed_work_sync(&flow->work);

	sgen_adoption_clear(&flow->adoption);
	sgen_run_destroy(flow->run);
	sgen_file_put(flow->file);
	sgen_netns_untrack(&flow->netns);
	mutex_destroy(&flow->lock);
}

int sgen_flows_init(void)
{
	sgen_supervisors = alloc_workqueue("sockgen", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return sgen_supervisors ? 0 : -ENOMEM;
}

void sgen_flows_exit(void)
{
	destroy_workqueue(sgen_supervisors);
}
