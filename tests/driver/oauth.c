#include "oauth.h"

#include <librdkafka/rdkafka.h>
#include <time.h>

enum { LIFETIME_S = 3600 };

static void refresh(rd_kafka_t *kafka, const char *settings, void *token) {
    (void)settings;
    char why[256];
    int64_t expiry_ms = ((int64_t)time(NULL) + LIFETIME_S) * 1000;
    if (rd_kafka_oauthbearer_set_token(kafka, token, expiry_ms, "driver", NULL, 0, why, sizeof why))
        rd_kafka_oauthbearer_set_token_failure(kafka, why);
}

static void on_kafka_conf(rd_kafka_conf_t *conf, bool producer, void *token) {
    (void)producer;
    rd_kafka_conf_set_opaque(conf, token);
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, refresh);
}

void oauth_install(ackline_config *config, char *token) {
    ackline_config_on_kafka_conf(config, on_kafka_conf, token);
}
