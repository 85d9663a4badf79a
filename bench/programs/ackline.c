/* The contender that is ackline, through its public header, as a service would use it. */
#include "common.h"
#include "meter.h"

#include <ackline.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: " JOB_USAGE " [WORD]...\n"
                            "  spin_us=N   the handler computes for so long\n"
                            "  sleep_us=N  the handler sleeps for so long\n"
                            "  hold=N      one worker acks each record N records later\n"
                            "  KEY=VALUE   any key of the config\n"
                            "or: fetch-settings [KEY=VALUE]...";

struct service {
    struct meter *meter;
    ackline_consumer *consumer;
    int64_t spin_ns, sleep_ns;
    bool manual;
    ackline_ticket *held; /* a ring */
    size_t hold, taken;
};

static void ack(struct service *service, const ackline_ticket *tickets, size_t count) {
    ackline_status status = ackline_ack(service->consumer, tickets, count);
    if (status)
        die("an ack failed: %s", ackline_status_text(status));
}

static void hold(struct service *service, ackline_ticket ticket, bool last) {
    ackline_ticket *place = &service->held[service->taken++ % service->hold];
    if (*place)
        ack(service, place, 1);
    *place = ticket;
    if (last)
        ack(service, service->held,
            service->taken < service->hold ? service->taken : service->hold);
}

static ackline_verdict handle(const ackline_record *record, void *context) {
    struct service *service = context;
    meter_delivered(service->meter);
    if (service->sleep_ns)
        sleep_ns(service->sleep_ns);
    if (service->spin_ns)
        for (int64_t until = now_ns() + service->spin_ns; now_ns() < until;)
            continue;
    bool last = meter_handled(service->meter, record->partition, record->offset);

    if (service->hold)
        hold(service, ackline_take(record), last);
    else if (service->manual)
        ack(service, &(ackline_ticket){ackline_take(record)}, 1);
    return ACKLINE_DONE;
}

static void on_event(const ackline_event *event, void *meter) {
    if (event->type == ACKLINE_EVENT_CONFIRMED)
        meter_confirmed(meter, event->partition, event->offset);
    else if (event->level <= ACKLINE_LEVEL_WARNING)
        fprintf(stderr, "%s\n", event->message);
}

static void set(ackline_config *config, const char *key, const char *value) {
    ackline_error error;
    if (ackline_config_set(config, key, value, &error))
        die("%s", error.message);
}

static ackline_config *configure(const struct job *job) {
    ackline_config *config = ackline_config_new();
    set(config, "brokers", job->brokers);
    set(config, "group", job->group);
    set(config, "topics", job->topic);
    return config;
}

static void apply(struct service *service, ackline_config *config, char *word) {
    char *value = strchr(word, '=');
    if (!value)
        die("%s", usage);
    *value++ = '\0';
    if (strcmp(word, "spin_us") == 0)
        service->spin_ns = number(value) * NANOS_PER_MICRO;
    else if (strcmp(word, "sleep_us") == 0)
        service->sleep_ns = number(value) * NANOS_PER_MICRO;
    else if (strcmp(word, "hold") == 0)
        service->hold = (size_t)number(value);
    else
        set(config, word, value);
    if (strcmp(word, "commit.policy") == 0)
        service->manual = strncasecmp(value, "MANUAL", strlen("MANUAL")) == 0;
}

static void consume(struct service *service, const ackline_config *config) {
    ackline_error error;
    if (ackline_open(config, &service->consumer, &error))
        die("%s", error.message);
    ackline_stop_when(service->consumer, (uint64_t)service->meter->job.records, false);
    if (ackline_run(service->consumer, handle, service, &error))
        die("%s", error.message);

    /* Events do not tell where one commit ends, and a later one may stand for several. */
    ackline_snapshot *stats = NULL;
    if (ackline_stats(service->consumer, &stats))
        die("out of memory");
    service->meter->commits = (int64_t)stats->commits;
    service->meter->worst_replay = (int64_t)stats->most_unconfirmed;
    free(stats);
    ackline_free(service->consumer);
}

/* The peers get these from here, so that they cannot drift from the library's defaults. */
static void print_fetch_settings(rd_kafka_conf_t *conf, bool producer, void *context) {
    static const char *const names[] = {
        "fetch.max.bytes",     "max.partition.fetch.bytes",  "fetch.wait.max.ms",
        "queued.min.messages", "queued.max.messages.kbytes", "socket.nagle.disable",
    };
    (void)producer, (void)context;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char value[64];
        if (rd_kafka_conf_get(conf, names[i], value, &(size_t){sizeof value}))
            die("librdkafka has no %s", names[i]);
        printf("%s=%s\n", names[i], value);
    }
    printf("librdkafka=%s\n", rd_kafka_version_str());
    exit(0); /* before there is a client, which would dial */
}

int main(int argc, char **argv) {
    struct service service = {0};
    if (argc >= 2 && strcmp(argv[1], "fetch-settings") == 0) {
        ackline_config *config = configure(&(struct job){"127.0.0.1:1", "none", "none", 0, 0});
        for (int i = 2; i < argc; i++)
            apply(&service, config, argv[i]);
        ackline_config_on_kafka_conf(config, print_fetch_settings, NULL);
        ackline_error error;
        die("%s", ackline_open(config, &service.consumer, &error) ? error.message : "no hook ran");
    }
    if (argc <= JOB_ARGUMENTS)
        die("%s", usage);

    service.meter = meter_new(argv + 1);
    ackline_config *config = configure(&service.meter->job);
    ackline_config_on_event(config, on_event, service.meter);
    for (int i = 1 + JOB_ARGUMENTS; i < argc; i++)
        apply(&service, config, argv[i]);
    service.held = allocate(service.hold + 1, sizeof *service.held);

    consume(&service, config);
    meter_report(service.meter);
    ackline_config_free(config);
    meter_free(service.meter);
    free(service.held);
    return 0;
}
