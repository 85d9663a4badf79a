/* Exactly-once effects in PostgreSQL: the offset is stored in the same transaction as the rows,
 * and restored on assign. PGHOST and the like name the database, and schema.sql has the tables.
 *
 * The database is the judge of what is done. To read a topic again, or after it has been deleted
 * and made anew, delete its rows from `progress`. */
#include "support.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <stdlib.h>

/* A writer that freezes inside a transaction must not keep its locks from the next owner. */
static const char begin[] = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/* The row goes in only if it moves the offset forward. So a zombie, which has lost the partition
 * and not heard yet, does no harm: of two writers of a record, the second waits for the first
 * and then writes nothing. Nor does a retry of a COMMIT whose reply was lost. */
static const char save[] = "WITH moved AS ("
                           "  INSERT INTO progress VALUES ($1, $2, $3::bigint + 1)"
                           "  ON CONFLICT (topic, partition)"
                           "  DO UPDATE SET next_offset = excluded.next_offset"
                           "  WHERE progress.next_offset < excluded.next_offset RETURNING 1)"
                           "INSERT INTO records SELECT $1, $2, $3, $4 FROM moved";

static const char load[] = "SELECT next_offset FROM progress WHERE topic = $1 AND partition = $2";

static bool succeeded(PGresult *result) {
    bool ok = PQresultStatus(result) == PGRES_COMMAND_OK;
    PQclear(result);
    return ok;
}

static bool save_record(PGconn *db, const ackline_record *record) {
    char partition[12];
    char offset[21];
    snprintf(partition, sizeof partition, "%" PRId32, record->partition);
    snprintf(offset, sizeof offset, "%" PRId64, record->offset);
    const char *values[] = {record->topic, partition, offset, record->value};
    const int sizes[] = {0, 0, 0, (int)record->value_size};
    const int binary[] = {0, 0, 0, 1};
    return succeeded(PQexecParams(db, save, 4, NULL, values, sizes, binary, 0));
}

static ackline_verdict save_batch(const ackline_record *const *records, size_t count, void *db) {
    bool ok = succeeded(PQexec(db, begin));
    for (size_t i = 0; ok && i < count; i++)
        ok = save_record(db, records[i]);
    if (ok && succeeded(PQexec(db, "COMMIT")))
        return ACKLINE_DONE;
    fprintf(stderr, "%s", PQerrorMessage(db));
    PQreset(db);
    return ACKLINE_RETRY;
}

/* The group's own offset may be behind the table or, after a restore from backup, ahead of it.
 * With no row it starts at 0. If that has been removed, a reset says so and goes to the earliest.
 */
static void restore_offset(const ackline_event *assign) {
    char partition[12];
    snprintf(partition, sizeof partition, "%" PRId32, assign->partition);
    const char *values[] = {assign->topic, partition};
    PGconn *db = PQconnectdb("");
    PGresult *found = PQexecParams(db, load, 2, NULL, values, NULL, NULL, 0);
    if (PQresultStatus(found) != PGRES_TUPLES_OK)
        ackline_fail(assign->consumer, PQerrorMessage(db));
    else
        ackline_start_at(assign, PQntuples(found) ? strtoll(PQgetvalue(found, 0, 0), NULL, 10) : 0);
    PQclear(found);
    PQfinish(db);
}

static void on_event(const ackline_event *event, void *log) {
    log_event(event, log);
    if (event->type == ACKLINE_EVENT_ASSIGN)
        restore_offset(event);
}

/* If the database is down, the first batch finds out, and is retried. */
static bool connect_worker(unsigned worker, void **db) {
    (void)worker;
    return (*db = PQconnectdb(""));
}

static void disconnect_worker(unsigned worker, void *db) {
    (void)worker;
    PQfinish(db);
}

int main(void) {
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, on_event, stderr);
    ackline_config_on_worker(config, connect_worker, disconnect_worker);

    /* One offset stands for all below it only if no record is overtaken or passed over, so these
     * settings come after the file, and win. */
    ackline_consumer *consumer = NULL;
    ackline_error error;
    bool failed = ackline_config_load(config, "service.conf", &error) ||
                  ackline_config_set(config, "delivery.order", "partition", &error) ||
                  ackline_config_set(config, "retry.max_attempts", "0", &error) ||
                  ackline_config_set(config, "retry.ack_timeout_ms", "0", &error) ||
                  ackline_config_set(config, "kafka", "auto.offset.reset=earliest", &error) ||
                  open_service(config, &consumer, &error) ||
                  ackline_run_batch(consumer, save_batch, NULL, &error);
    return end_service(config, consumer, failed ? &error : NULL);
}
