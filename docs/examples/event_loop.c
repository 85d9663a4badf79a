/* A libuv service with 2,000 requests in flight, in key order, on one thread.
 *
 * Each record goes to the backend at ./backend.sock as a ticket, a size and the value, and the
 * backend sends the ticket back when it is done, in any order. There is no table of requests and
 * no queue per key: ackline holds a record back until the last one with its key is acked. */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct service {
    ackline_consumer *consumer;
    ackline_status status;
    ackline_error *error;
    uv_poll_t kafka;
    uv_pipe_t backend;
    ackline_ticket answers[512];
    size_t answer_bytes;
};

struct request {
    uv_write_t write;
    char bytes[];
};

/* The loop goes on until the consumer has stopped. What was not acked comes back in the next run.
 */
static void check(struct service *service, int uv_status) {
    if (uv_status < 0)
        ackline_fail(service->consumer, uv_strerror(uv_status));
}

static void on_written(uv_write_t *write, int status) {
    check(write->handle->loop->data, status);
    free(write);
}

/* The value is copied, as it is valid only until the next poll. */
static int send_request(struct service *service, const ackline_record *record) {
    const uint64_t head[] = {ackline_take(record), record->value_size};
    size_t size = sizeof head + record->value_size;
    struct request *request = malloc(sizeof *request + size);
    if (!request)
        return UV_ENOMEM;
    memcpy(request->bytes, head, sizeof head);
    if (record->value)
        memcpy(request->bytes + sizeof head, record->value, record->value_size);
    uv_buf_t buffer = uv_buf_init(request->bytes, (unsigned)size);
    int status =
        uv_write(&request->write, (uv_stream_t *)&service->backend, &buffer, 1, on_written);
    if (status < 0)
        free(request);
    return status;
}

static void on_kafka(uv_poll_t *kafka, int status, int events) {
    (void)status, (void)events;
    struct service *service = kafka->loop->data;
    ackline_batch batch;
    service->status = ackline_poll(service->consumer, 0, &batch, service->error);
    for (size_t i = 0; i < batch.count; i++)
        check(service, send_request(service, batch.records[i]));
    if (service->status != ACKLINE_OK) {
        uv_close((uv_handle_t *)&service->kafka, NULL);
        uv_close((uv_handle_t *)&service->backend, NULL);
    }
}

static void find_room(uv_handle_t *backend, size_t wish, uv_buf_t *room) {
    (void)wish;
    struct service *service = backend->loop->data;
    *room = uv_buf_init((char *)service->answers + service->answer_bytes,
                        (unsigned)(sizeof service->answers - service->answer_bytes));
}

static void on_answers(uv_stream_t *backend, ssize_t size, const uv_buf_t *room) {
    (void)room;
    struct service *service = backend->loop->data;
    if (size < 0) {
        ackline_fail(service->consumer, "the backend has gone");
        return;
    }
    service->answer_bytes += (size_t)size;
    size_t count = service->answer_bytes / sizeof(ackline_ticket);
    ackline_ack(service->consumer, service->answers, count); /* a stale one does no harm */
    service->answer_bytes %= sizeof(ackline_ticket);
    memmove(service->answers, service->answers + count, service->answer_bytes);
}

static void on_connected(uv_connect_t *connect, int status) {
    struct service *service = connect->handle->loop->data;
    check(service, status < 0 ? status : uv_read_start(connect->handle, find_room, on_answers));
    uv_poll_start(&service->kafka, UV_READABLE, on_kafka);
}

static ackline_status serve(ackline_consumer *consumer, ackline_error *error) {
    struct service service = {.consumer = consumer, .error = error};
    uv_loop_t *loop = uv_default_loop();
    uv_connect_t connect;
    loop->data = &service;
    uv_poll_init(loop, &service.kafka, ackline_fd(consumer));
    uv_pipe_init(loop, &service.backend, 0);
    uv_pipe_connect(&connect, &service.backend, "backend.sock", on_connected);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    return service.status == ACKLINE_STOPPED ? ackline_close(consumer, error) : service.status;
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, log_event, stderr);

    ackline_consumer *consumer = NULL;
    ackline_error error;
    bool failed = ackline_config_set(config, "delivery.order", "key", &error) ||
                  ackline_config_set(config, "delivery.max_in_flight", "2000", &error) ||
                  ackline_config_load(config, "service.conf", &error) ||
                  open_service(config, &consumer, &error) || serve(consumer, &error);
    return end_service(config, consumer, failed ? &error : NULL);
}
