/* One consumer on the mock cluster, and a record of what it delivered and raised. */
#ifndef ACKLINE_TESTS_SCENE_H
#define ACKLINE_TESTS_SCENE_H

#include "cases.h"
#include "cluster.h"

#include <ackline.h>
#include <stdatomic.h>

#define MOST_PARTITIONS 4
#define MOST_RECORDS 10000

/* produce() gives out this many keys in turn. */
#define KEYS 5

/* How long anything may take on a machine that is busy. No test that passes waits for it. */
#define PATIENCE_MS 60000

#define WAIT_FOR(condition)                                                                        \
    for (int64_t give_up_ms = now_ms() + PATIENCE_MS; !(condition);)                               \
    keep_waiting(give_up_ms, #condition, __FILE__, __LINE__)

#define ASSERT_HAS(text, part) ck_assert_msg(has(text, part), "\"%s\" is not in \"%s\"", part, text)

int64_t now_ms(void);
void keep_waiting(int64_t give_up_ms, const char *condition, const char *file, int line);
bool has(const char *text, const char *part);

/* Of this process, give or take a constant. */
int count_threads(void);
int count_descriptors(void);

extern ackline_config *config;
extern ackline_consumer *consumer;
extern ackline_error problem;

#define POLICY_COUNT 7
extern const char *const policy_names[POLICY_COUNT];

void scene_begin(void);
void scene_end(void);

/* Takes "key=value", with spaces between them. */
void set(const char *settings);
void set_key(const char *key, const char *value);
bool policy_is_manual(void);
void open_consumer(void);

/* Frees the consumer, forgets what it did, and opens another on what it stored. */
void restart_consumer(void);

/* The latest snapshot, valid until the next call. For the test's own thread. */
const ackline_snapshot *stats(void);

/* The checkpoint that the witness reads, as in "2 4-9". */
const char *stored_checkpoint(int32_t partition);

/* ---- Deliveries (ways.c) ---- */

enum way { WAY_RUN, WAY_RUN_BATCH, WAY_POLL, WAY_COUNT };

/* What a handler returns for a record that it took. */
#define TAKEN ((ackline_verdict)0)

/* Opens the consumer if need be, and consumes on another thread. The handler's verdict is carried
 * out in whatever manner the way in and the policy call for. */
void start(enum way way, ackline_handler handler);

/* Waits for that to end, with or without a stop. A poller's STOPPED comes back as OK. */
ackline_status finish(void);
ackline_status stop_and_finish(void);
void forget_deliveries(void);
bool is_started(void);

/* Handlers. `keep` takes the record and leaves its ticket for ticket_for. */
ackline_verdict done(const ackline_record *record, void *state);
ackline_verdict keep(const ackline_record *record, void *state);

unsigned deliveries(int32_t partition, int64_t offset);
void assert_delivered(int32_t partition, int64_t start, int64_t end, unsigned times);

/* Waits until the record has been kept, and gives up its ticket. */
ackline_ticket ticket_for(int32_t partition, int64_t offset);

/* Acks each of the kept records of partition 0 from `start` to before `end`. */
void ack_kept(int64_t start, int64_t end);
ackline_status ack(ackline_ticket ticket);

/* ---- Events (journal.c) ---- */

/* Called for each event before it is noted, if set before the consumer starts. */
extern void (*on_event)(const ackline_event *event);

void note_event(const ackline_event *event, void *context);
void forget_events(void);
void print_events(void);

/* How many events of that type had `text` in their messages. */
int count_events(ackline_event_type type, const char *text);

/* Waits for one, and gives the first. */
const ackline_event *await_event(ackline_event_type type, const char *text);

#endif
