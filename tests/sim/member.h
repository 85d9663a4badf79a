/* A member of the group: the production core, inside models of the client, the engine's thread and
 * the application. The models call the core when lib/runtime does, and at no other time. */
#ifndef SIM_MEMBER_H
#define SIM_MEMBER_H

#include "referee.h"

/* A set of partitions. */
typedef uint32_t partition_set;

static inline bool has(partition_set set, int partition) {
    return set >> partition & 1;
}

struct payload {
    struct member *member;
    struct log *log;
    int slot;
    int viewers; /* handlers and polls */
    bool freed;
};

/* What waits in the client's record queue. */
struct message {
    enum { MESSAGE_RECORD, MESSAGE_END, MESSAGE_RESET } type;
    struct log *log;
    int slot;
    unsigned version; /* of its fetcher; an older one is dropped */
};

/* What waits in its control queue. */
struct news {
    enum { NEWS_ASSIGNED, NEWS_REVOKED, NEWS_LOST, NEWS_COMMITTED, NEWS_LETTER, NEWS_FENCED } type;
    partition_set partitions;
    struct request *request;
    struct letter *letter;
    struct news *next;
};

struct request {
    struct member *member;
    uint64_t generation;
    enum commit_result result;
    size_t count;
    struct {
        struct shadow *shadow;
        struct state state;
    } entries[];
};

struct letter {
    struct shadow *shadow;
    int slot;
    ackline_ticket ticket;
    enum letter_result result;
};

struct fetcher {
    bool on, paused, diverged;
    int from;     /* where it was started */
    int next;     /* to fetch */
    int handed;   /* one past the last record that the engine took */
    int told_end; /* the last end of the partition that it queued */
    int log_end;  /* as of the last fetch */
    unsigned version;
};

enum { QUEUE_MAX = 64 };

struct client {
    struct fetcher fetchers[PARTITIONS_MAX];
    struct message queue[QUEUE_MAX];
    unsigned head, tail;
    bool fetch_due;
    struct news *news, *last_news;
};

/* A member's place in the group. */
struct seat {
    bool in_group; /* as the coordinator sees it */
    bool joined, syncing, must_rejoin;
    bool joining; /* so commits are held */
    uint64_t generation;
    partition_set owned, granted, revoking;
};

struct engine {
    usec sleeps_until; /* 0 while it is awake */
    usec runs_at;
    bool mid_round; /* it is blocked or preempted, and will go on where it was */
    bool more;      /* to do without sleeping */
    bool revoking;
    bool holds_message;
    struct message message;
    partition_set reading;
    int idle_rounds; /* in a row, with no sleep and nothing to do */
    usec lateness;   /* all the time for which it could not run */
    usec release_by; /* less the lateness */
    usec stop_by;    /* likewise */
};

struct handout {
    struct delivery delivery;
    struct claim *claim;
    bool taken;
};

/* A worker, or the poller. */
struct worker {
    struct member *member;
    int number;
    bool idle;
    struct batch batch;
    int batch_size;
    struct handout handouts[BATCH_MAX];
    int count;
};

/* A thread waiting for a commit. */
struct wait {
    struct member *member;
    struct waiter waiter;
    struct promise *promises;
    struct worker *worker; /* to go on afterwards, or NULL */
    bool over;
    struct wait *next;
};

struct app {
    struct worker workers[WORKERS_MAX];
    bool worker_called;
    bool awake; /* the thread in run or poll */
    bool closed;
    bool in_hook;
    struct notice notice;
    struct shadow *assigned; /* the tenure that the notice is about */
    struct wait *waits;
    struct claim *last_taken, *hoard, *forgotten;
    usec hoarded_at;
    bool flush_due;
};

struct member {
    int number;
    struct core *core; /* NULL once it has crashed */
    struct settings settings;
    uint64_t stop_after;
    bool stop_at_end;
    bool born_in_calm;
    bool stopping, stopped;
    int payloads;
    struct client client;
    struct seat seat;
    struct engine engine;
    struct app app;
    struct account account;
    struct member *next;
};

/* All that have run in this seed and have not crashed. */
extern struct member *members;

#define FOR_EACH_MEMBER(name) for (struct member * (name) = members; (name); (name) = (name)->next)

/* member.c */
void member_start(void *unused);
void member_stop(struct member *member);
void member_notice_stop(struct member *member);
void member_stopped(struct member *member);
void member_crash(struct member *member);
void member_free(struct member *member);
void members_clear(void);
void members_retire(void);
void turn_begin(struct member *member);
void turn_begin_for(struct member *member, ackline_verdict verdict);
void turn_end(struct member *member);

/* payloads.c */
struct payload *payload_new(struct member *member, struct log *log, int slot);
void payload_free(void *argument);
void *payload_move(void *argument);
void payloads_collect(struct member *member);

/* faults.c */
void faults_schedule(void);

/* group.c */
void group_clear(void);
void group_reshuffle(void);
void group_join(struct member *member);
void group_released(struct member *member);
void group_evict(struct member *member);
void group_remove(void *member);
bool group_accepts(const struct member *member, uint64_t generation);

/* broker.c */
void broker_commit(struct member *member, const struct action *action);
void broker_dead_letter(struct member *member, const struct dead_letter *sent);

/* client.c */
void client_tell(struct member *member, struct news news);
struct news *client_next_news(struct member *member);
bool client_next_message(struct member *member, struct message *message);
void client_start(struct member *member, struct log *log, int64_t offset);
void client_stop(struct member *member, const struct log *log);
void client_pause(struct member *member, const struct log *log, bool paused);
void client_fetch_soon(struct member *member);
void client_notice_truncation(struct member *member, const struct log *log);

/* engine.c, news.c and feed.c */
void engine_wake(struct member *member);
void take_news(struct member *member, const struct news *news);
bool feed_records(struct member *member);

/* workers.c */
void workers_start(struct member *member);
void workers_call(struct member *member);
void worker_go_on(struct worker *worker);
bool tray_fill(struct worker *worker);
void tray_clear(struct worker *worker);
usec handling_time(void);

/* app.c */
void app_start(struct member *member);
void app_call(struct member *member);

/* answers.c */
void answer_ticket(struct claim *claim, const struct answer *answer, struct wait *wait);
void take_ticket(struct claim *claim);
void ack_all(struct member *member, struct claim **list);
ackline_verdict draw_verdict(void);

/* waits.c */
struct wait *wait_new(struct member *member, struct worker *worker);
void wait_begin(struct wait *wait);
void wait_for_all_settled(struct member *member);
void waits_wake(struct member *member);

#endif
