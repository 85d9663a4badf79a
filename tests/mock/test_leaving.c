/* Leaving the group, at each stage of joining it. */
#include "scene.h"

#include <unistd.h>

static const char *const assignors[] = {"kafka=partition.assignment.strategy=range",
                                        "kafka=partition.assignment.strategy=cooperative-sticky"};

START_TEST(close_before_the_first_poll_commits_nothing) {
    make_topic(1, 3);
    set(assignors[_i % 2]);
    open_consumer();
    if (_i >= 2)
        WAIT_FOR(stats()->assigned);
    ck_assert_int_eq(ackline_close(consumer, NULL), ACKLINE_OK);
    ck_assert_int_eq(stored(0), -1);
    ck_assert_int_eq(count_events(ACKLINE_EVENT_ASSIGN, ""), 0);
}
END_TEST

START_TEST(stop_in_the_middle_of_the_first_join_is_clean) {
    make_topic(1, 3);
    set(assignors[_i]);
    set("kafka=debug=protocol");
    start(WAY_RUN, done);
    await_event(ACKLINE_EVENT_LOG, "Sent JoinGroupRequest");
    ck_assert_int_eq(stop_and_finish(), ACKLINE_OK);
    ck_assert_int_eq(ackline_close(consumer, NULL), ACKLINE_OK);
}
END_TEST

static atomic_bool torn_down, left;

static rd_kafka_resp_err_t tear_down_slowly(rd_kafka_t *kafka, void *unused) {
    (void)kafka, (void)unused;
    usleep(200000);
    torn_down = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t note_leave(rd_kafka_t *kafka, int socket, const char *broker,
                                      int32_t broker_id, int16_t request, int16_t version,
                                      int32_t correlation, size_t size, void *unused) {
    (void)kafka, (void)socket, (void)broker, (void)broker_id;
    (void)version, (void)correlation, (void)size, (void)unused;
    if (request == REQUEST_LEAVE)
        left = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is librdkafka's. */
static rd_kafka_resp_err_t watch_client(rd_kafka_t *kafka, const rd_kafka_conf_t *conf,
                                        void *unused, char *why, size_t why_size) {
    (void)conf, (void)why, (void)why_size;
    ck_assert_int_eq(rd_kafka_interceptor_add_on_request_sent(kafka, "test", note_leave, NULL), 0);
    return rd_kafka_interceptor_add_on_destroy(kafka, "test", tear_down_slowly, unused);
}
/* NOLINTEND(readability-non-const-parameter) */

static void watch_conf(rd_kafka_conf_t *conf, bool producer, void *unused) {
    (void)producer;
    ck_assert_int_eq(rd_kafka_conf_interceptor_add_on_new(conf, "test", watch_client, unused), 0);
}

/* Or a program that then exits would do so under librdkafka's feet. */
START_TEST(close_that_gives_up_on_leaving_still_waits_for_librdkafka_to_end) {
    make_topic(1, 0);
    set(assignors[_i]);
    set("kafka=debug=protocol");
    ackline_config_on_kafka_conf(config, watch_conf, NULL);
    open_consumer();
    WAIT_FOR(!ackline_poll(consumer, 0, NULL, NULL) && stats()->commits == 1);
    forget_events();
    answer_next(REQUEST_JOIN, 1, RD_KAFKA_RESP_ERR_NO_ERROR, 3600000);
    answer_next(REQUEST_HEARTBEAT, 1, RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS, 0);
    WAIT_FOR(!ackline_poll(consumer, 0, NULL, NULL) &&
             count_events(ACKLINE_EVENT_LOG, "Sent JoinGroupRequest"));
    ck_assert_int_eq(ackline_close(consumer, NULL), ACKLINE_OK);
    ck_assert(torn_down);
}
END_TEST

START_TEST(member_whose_first_assignment_comes_late_in_a_close_still_leaves) {
    make_topic(1, 0);
    set(assignors[1]);
    set("kafka=debug=protocol");
    ackline_config_on_kafka_conf(config, watch_conf, NULL);
    answer_next(REQUEST_SYNC, 1, RD_KAFKA_RESP_ERR_NO_ERROR, 6000);
    start(WAY_RUN, done);
    await_event(ACKLINE_EVENT_LOG, "Sent SyncGroupRequest");
    ck_assert_int_eq(stop_and_finish(), ACKLINE_OK);
    ck_assert_int_eq(ackline_close(consumer, NULL), ACKLINE_OK);
    WAIT_FOR(torn_down);
    /* A newer one does not wait for the assignment, and its leave expires behind the sync. */
    ck_assert(left || rd_kafka_version() >= 0x02040000);
}
END_TEST

void add_cases(void) {
    add_loop(close_before_the_first_poll_commits_nothing, 4);
    add_loop(stop_in_the_middle_of_the_first_join_is_clean, 2);
    add_loop(close_that_gives_up_on_leaving_still_waits_for_librdkafka_to_end, 2);
    add_case(member_whose_first_assignment_comes_late_in_a_close_still_leaves);
}
