/* A bulk sink: 100,000 records or 30 seconds to each COPY, with a connection per worker.
 *
 * ackline does the gathering, and hands over a part-filled batch on a revoke or a stop. PGHOST and
 * the like name the database, and schema.sql has the table. */
#include "support.h"

#include <endian.h>
#include <libpq-fe.h>
#include <string.h>

static bool connect_worker(unsigned worker, void **db) {
    *db = PQconnectdb("");
    if (PQstatus(*db) == CONNECTION_OK)
        return true;
    fprintf(stderr, "worker %u: %s", worker, PQerrorMessage(*db));
    PQfinish(*db);
    return false;
}

static void disconnect_worker(unsigned worker, void *db) {
    (void)worker;
    PQfinish(db);
}

/* PostgreSQL's binary COPY format, which takes any bytes without escaping. */
static bool put(PGconn *db, const void *bytes, size_t size) {
    return PQputCopyData(db, bytes, (int)size) == 1;
}

static bool put_field(PGconn *db, const void *bytes, size_t size) {
    uint32_t length = htobe32(bytes ? (uint32_t)size : UINT32_MAX);
    return put(db, &length, 4) && put(db, bytes, size);
}

static bool put_row(PGconn *db, const ackline_record *record) {
    uint16_t fields = htobe16(4);
    uint32_t partition = htobe32((uint32_t)record->partition);
    uint64_t offset = htobe64((uint64_t)record->offset);
    return put(db, &fields, 2) && put_field(db, record->topic, strlen(record->topic)) &&
           put_field(db, &partition, 4) && put_field(db, &offset, 8) &&
           put_field(db, record->value, record->value_size);
}

static bool is(PGresult *result, ExecStatusType expected) {
    bool same = PQresultStatus(result) == expected;
    PQclear(result);
    return same;
}

static bool copy(PGconn *db, const ackline_record *const *records, size_t count) {
    static const char header[19] = "PGCOPY\n\377\r\n";
    bool ok = is(PQexec(db, "COPY records FROM STDIN BINARY"), PGRES_COPY_IN) &&
              put(db, header, sizeof header);
    for (size_t i = 0; ok && i < count; i++)
        ok = put_row(db, records[i]);
    return ok && put(db, "\377\377", 2) && PQputCopyEnd(db, NULL) == 1 &&
           is(PQgetResult(db), PGRES_COMMAND_OK);
}

static ackline_verdict write_batch(const ackline_record *const *records, size_t count, void *db) {
    if (copy(db, records, count))
        return ACKLINE_DONE;
    fprintf(stderr, "%s", PQerrorMessage(db));
    PQreset(db);
    return ACKLINE_RETRY;
}

int main(void) {
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, log_event, stderr);
    ackline_config_on_worker(config, connect_worker, disconnect_worker);

    /* The window has room for a batch in each worker, and one more that is gathering. With no
     * order, any worker may take any record, so batches are full however the partitions fill. */
    ackline_consumer *consumer = NULL;
    ackline_error error;
    bool failed = ackline_config_set(config, "batch.records", "100000", &error) ||
                  ackline_config_set(config, "batch.wait_ms", "30000", &error) ||
                  ackline_config_set(config, "delivery.workers", "4", &error) ||
                  ackline_config_set(config, "delivery.order", "none", &error) ||
                  ackline_config_set(config, "window.records", "500000", &error) ||
                  ackline_config_set(config, "window.bytes", "536870912", &error) ||
                  ackline_config_set(config, "retry.max_attempts", "0", &error) ||
                  ackline_config_load(config, "service.conf", &error) ||
                  open_service(config, &consumer, &error) ||
                  ackline_run_batch(consumer, write_batch, NULL, &error);
    return end_service(config, consumer, failed ? &error : NULL);
}
