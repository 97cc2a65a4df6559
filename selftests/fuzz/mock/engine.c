// SPDX-License-Identifier: GPL-2.0
/* The user engine, without threads: every stream moves a message each millisecond. */
#include "engine/engine.h"
#include "engine/payload_source.h"
#include "mock.h"

#define LONGEST_FLOW_NS (5ULL * NSEC_PER_SEC / 2)
#define USUAL_SIZE 1000

struct mock_engine {
	struct engine engine;
	struct sgen_settings settings;
	struct sgen_address peer;
	u32 streams;
	u64 start_ns;
	u64 end_ns;
	enum sgen_end end;
};

static struct mock_engine *to_mock(struct engine *engine)
{
	return container_of(engine, struct mock_engine, engine);
}

static int check(const struct sgen_settings *settings, struct sgen_error *error)
{
	return 0;
}

static void use_payload_source(struct payload_source *payload_source,
			       const struct sgen_settings *settings, int fd)
{
	ssize_t len;

	expect(payload_source->room >= settings->size);
	if (sgen_initiates(settings) && payload_source->produce)
		payload_source->produce(payload_source, payload_source->buffer,
					min_t(u64, settings->size, USUAL_SIZE));
	while (!sgen_initiates(settings) && payload_source->consume &&
	       (len = mock_receive(fd, payload_source->buffer, payload_source->room, 0)) > 0)
		payload_source->consume(payload_source, payload_source->buffer, len);
}

static struct engine *start(const struct sgen_settings *settings, struct sockets *sockets,
			    struct sgen_error *error)
{
	u64 end_ns = mock_now + min(settings->duration, LONGEST_FLOW_NS);
	int wake_fd = mock_open(&(struct mock_file){ MOCK_ALARM, .resume_ns = end_ns });
	struct mock_engine *mock = NULL;

	if (engine_check_ranges(settings, error))
		broken_promise(__FILE__, __LINE__, error->text);
	if (wake_fd < 0) {
		sgen_fail_errno(error, -errno, "the user engine has no descriptor");
	} else {
		mock = allocate(sizeof(*mock));
		*mock = (struct mock_engine){
			{ &user_engine, wake_fd },
			*settings,
			mock_client(mock_file(sockets->fds[0])->domain),
			sockets->count,
			mock_now,
			end_ns,
			sgen_initiates(settings) ? SGEN_END_DURATION : SGEN_END_PEER_CLOSED,
		};
		if (sockets->payload_source)
			use_payload_source(sockets->payload_source, settings, sockets->fds[0]);
	}
	sockets_close(sockets);
	return mock ? &mock->engine : NULL;
}

static struct sgen_stats stats_of_stream(const struct mock_engine *mock)
{
	const struct sgen_settings *settings = &mock->settings;
	u64 elapsed_ns = min(mock_now, mock->end_ns) - mock->start_ns;
	u64 messages = 1 + elapsed_ns / NSEC_PER_MSEC;
	u64 bytes = messages * min_t(u64, settings->size, USUAL_SIZE);
	struct sgen_stats stats = {};

	sgen_stats_set(&stats, SGEN_STAT_STREAMS, 1);
	sgen_stats_set(&stats, SGEN_STAT_ELAPSED_NS, elapsed_ns);
	sgen_stats_set(&stats, SGEN_STAT_CALLS, messages);
	sgen_stats_set(&stats, SGEN_STAT_BYTES, bytes);
	if (!sgen_protocol_of(settings)->byte_stream)
		sgen_stats_set(&stats, SGEN_STAT_DATAGRAMS, messages);
	else if (sgen_initiates(settings))
		sgen_stats_set(&stats, SGEN_STAT_ACKED_BYTES, bytes);
	if (sgen_is_rr(settings))
		sgen_stats_set(&stats, SGEN_STAT_TRANSACTIONS, messages);
	if (mock_now >= mock->end_ns)
		sgen_stats_set(&stats, SGEN_STAT_END_REASON, mock->end);
	return stats;
}

static int sample(struct engine *engine, struct sgen_stats *stats, struct sgen_error *failure,
		  struct sgen_error *error)
{
	const struct mock_engine *mock = to_mock(engine);
	const struct sgen_stats stream = stats_of_stream(mock);
	u32 i;

	*stats = (struct sgen_stats){};
	for (i = 0; i < mock->streams; i++)
		sgen_stats_merge(stats, &stream);
	sgen_stats_set(stats, SGEN_STAT_STATE,
		       mock_now >= mock->end_ns ? SGEN_STATE_DONE : SGEN_STATE_RUNNING);
	return 0;
}

static void rows(struct engine *engine, void (*visit)(const struct sgen_row *row, void *context),
		 void *context)
{
	const struct mock_engine *mock = to_mock(engine);
	struct sgen_row row = { 0, mock->peer, stats_of_stream(mock) };

	for (; row.index < mock->streams; row.index++, row.peer.port++)
		visit(&row, context);
}

static void histogram(struct engine *engine,
		      void (*visit)(const struct sgen_bucket *bucket, void *context), void *context)
{
	visit(&(struct sgen_bucket){ NSEC_PER_MSEC, NSEC_PER_MSEC, 1 }, context);
}

static void stop(struct engine *engine)
{
	struct mock_engine *mock = to_mock(engine);

	if (mock_now >= mock->end_ns)
		return;
	mock->end_ns = mock_now;
	mock->end = SGEN_END_STOPPED;
	mock_file(engine->wake_fd)->resume_ns = mock_now;
}

static void destroy(struct engine *engine)
{
	__wrap_close(engine->wake_fd);
	free(to_mock(engine));
}

static bool sizes(struct engine *engine,
		  void (*visit)(const struct sgen_size_count *count, void *context), void *context)
{
	visit(&(struct sgen_size_count){ USUAL_SIZE, 2, 1 }, context);
	return true;
}

const struct engine_ops user_engine = {
	"user", check, start, sample, rows, histogram, stop, destroy, sizes,
};

const struct engine_ops plain_engine = {
	"plain", check, start, sample, rows, histogram, stop, destroy, sizes,
};
