/* Tickets and what is derived from them. Linked so that it can count allocations. */
#include "story.h"

#include "policy/policy.h"

#include <stdlib.h>

#define CHAIN_LENGTH 100000

static long allocations;

#define WRAP(type, name, parameters, arguments)                                                    \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters {                                                                  \
        allocations++;                                                                             \
        return real_##name arguments;                                                              \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *block, size_t size), (block, size))
WRAP(char *, strndup, (const char *string, size_t size), (string, size))

static void derive(const ackline_ticket *sources, size_t source_count, ackline_ticket *parts,
                   size_t part_count) {
    if (core_derive(core, sources, source_count, parts, part_count))
        ck_abort_msg("cannot derive");
}

START_TEST(ack_retry_and_touch_never_allocate) {
    settings.commit.policy = *builtin_policies[_i];
    settings.delivery.order = ORDER_KEY;
    settings.retry.ack_timeout_ms = 1000;
    begin(1);
    long before = allocations;
    for (int offset = 0; offset < 3000; offset++)
        receive_one(0, offset, offset < 2000 ? NULL : "key");
    ck_assert_int_gt(allocations, before);
    while (*take_batch())
        continue;
    ackline_ticket part = ticket(0, 2000);
    derive(&part, 1, &part, 1);

    before = allocations;
    int refused = core_answer(core, part, &(struct answer){.verdict = ACKLINE_DONE}, NULL) != 0;
    for (int i = 0; i < 2000; i++) {
        ackline_ticket next = ticket(0, i * 7 % 2000);
        struct answer given = {.verdict = i % 5 ? ACKLINE_DONE : ACKLINE_RETRY, .delay_ms = -1};
        refused += core_touch(core, next) || core_answer(core, next, &given, NULL);
    }
    long during = allocations - before;
    ck_assert_int_eq(during, 0);
    ck_assert_int_eq(refused, 0);
}
END_TEST

START_TEST(ack_wakes_the_engine_only_when_a_commit_becomes_due) {
    settings.commit.policy = policy_count;
    begin(1);
    receive(0, 1000);
    take_batch();
    take_batch();
    for (int64_t offset = 0; offset < 1000; offset++) {
        ck_assert_int_gt(core_wake_time(core), START);
        core_answer(core, ticket(0, offset), &(struct answer){.verdict = ACKLINE_DONE}, NULL);
    }
    ck_assert_int_eq(core_wake_time(core), START);
}
END_TEST

START_TEST(old_ticket_does_not_answer_for_the_record_that_has_its_slot_now) {
    settings.commit.policy = policy_count;
    settings.commit.count = INT32_MAX;
    begin(1);
    for (int64_t start = 0; start < 2000; start += 500) {
        receive(0, 500);
        take_batch();
        for (int64_t offset = 0; offset < start; offset++)
            ck_assert_int_eq(answer(ticket(0, offset), ACKLINE_REJECT, 0), ACKLINE_STALE);
        ack_range(0, start, start + 500);
    }
}
END_TEST

enum ending { BY_ACK, BY_REJECT, BY_TIMEOUT, BY_LOSS, ENDINGS };

/* Each link splits in two and merges again, so a walk that took every path would never end. */
START_TEST(long_chain_of_derived_tickets_ends_without_recursion) {
    settings.retry.ack_timeout_ms = 100;
    begin(1);
    receive(0, 1);
    take_batch();
    ackline_ticket ends[2] = {ticket(0, 0)};
    for (int i = 0; i < CHAIN_LENGTH / 2; i++) {
        derive(ends, 1, ends, 2);
        derive(ends, 2, ends, 1);
    }
    pass(99);
    ck_assert_int_eq(core_touch(core, *ends), ACKLINE_OK);
    pass(_i == BY_TIMEOUT ? 100 : 99);
    if (_i == BY_LOSS)
        core_lose(core, partition(0));

    struct answer given = {_i == BY_REJECT ? ACKLINE_REJECT : ACKLINE_DONE, .reason = "far away"};
    ck_assert_int_eq(core_answer(core, *ends, &given, NULL),
                     _i >= BY_TIMEOUT ? ACKLINE_STALE : ACKLINE_OK);
    ck_assert_uint_eq(stats()->acked, _i == BY_ACK);
    ck_assert_uint_eq(stats()->timed_out, _i == BY_TIMEOUT);
    ck_assert_int_eq(logged("far away"), _i == BY_REJECT);
}
END_TEST

START_TEST(worst_answer_of_the_parts_goes_to_every_source) {
    settings.retry.on_exhausted = EXHAUSTED_SKIP;
    begin(2);
    receive(0, 1);
    receive(1, 1);
    take_batch();
    ackline_ticket parts[3];
    derive((ackline_ticket[]){ticket(0, 0), ticket(1, 0)}, 2, parts, 3);
    bool rejected = false;
    bool retried = false;
    for (int i = 0, verdicts = _i; i < 3; i++, verdicts /= 3) {
        ck_assert_uint_eq(stats()->in_flight, 2);
        ackline_verdict verdict = (ackline_verdict)(ACKLINE_DONE + verdicts % 3);
        rejected |= verdict == ACKLINE_REJECT;
        retried |= verdict == ACKLINE_RETRY;
        ck_assert_int_eq(answer(parts[i], verdict, 0), ACKLINE_OK);
    }
    ck_assert_uint_eq(stats()->skipped, rejected ? 2 : 0);
    ck_assert_uint_eq(stats()->retried, retried && !rejected ? 2 : 0);
    ck_assert_uint_eq(stats()->acked, retried || rejected ? 0 : 2);
}
END_TEST

START_TEST(merged_ticket_still_answers_for_the_partition_that_stays) {
    begin(2);
    receive(0, 1);
    receive(1, 1);
    take_batch();
    ackline_ticket merged = 0;
    derive((ackline_ticket[]){ticket(0, 0), ticket(1, 0), ticket(1, 0)}, 3, &merged, 1);
    core_lose(core, partition(0));
    ck_assert_int_eq(answer(merged, ACKLINE_DONE, 0), ACKLINE_OK);
    ck_assert_str_eq(sent(), "1:1");
}
END_TEST

START_TEST(source_with_no_parts_is_acked_at_once) {
    begin(1);
    receive(0, 1);
    take_batch();
    derive(&(ackline_ticket){ticket(0, 0)}, 1, NULL, 0);
    step();
    ck_assert_str_eq(sent(), "0:1");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("tickets");
    TCase *tests = story_case(suite);
    tcase_add_loop_test(tests, ack_retry_and_touch_never_allocate, 0, 7);
    tcase_add_test(tests, ack_wakes_the_engine_only_when_a_commit_becomes_due);
    tcase_add_test(tests, old_ticket_does_not_answer_for_the_record_that_has_its_slot_now);
    tcase_add_loop_test(tests, long_chain_of_derived_tickets_ends_without_recursion, 0, ENDINGS);
    tcase_add_loop_test(tests, worst_answer_of_the_parts_goes_to_every_source, 0, 27);
    tcase_add_test(tests, merged_ticket_still_answers_for_the_partition_that_stays);
    tcase_add_test(tests, source_with_no_parts_is_acked_at_once);
    return suite;
}
