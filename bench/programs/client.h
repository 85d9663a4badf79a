/* librdkafka's set-up calls, for programs that exit when one fails. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <librdkafka/rdkafka.h>

/* `brokers` may be NULL. */
rd_kafka_conf_t *client_conf(const char *brokers);
void client_set(rd_kafka_conf_t *conf, const char *name, const char *value);
rd_kafka_t *client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf);
void client_check(rd_kafka_resp_err_t code, const char *doing);

#endif
