#include "client.h"

#include "common.h"

rd_kafka_conf_t *client_conf(const char *brokers) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    client_set(conf, "socket.nagle.disable", "true");
    client_set(conf, "log_level", "4");
    if (brokers)
        client_set(conf, "bootstrap.servers", brokers);
    return conf;
}

void client_set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char why[512];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why))
        die("%s", why);
}

rd_kafka_t *client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf) {
    char why[512];
    rd_kafka_t *kafka = rd_kafka_new(type, conf, why, sizeof why);
    if (!kafka)
        die("%s", why);
    return kafka;
}

void client_check(rd_kafka_resp_err_t code, const char *doing) {
    if (code)
        die("cannot %s: %s", doing, rd_kafka_err2str(code));
}
