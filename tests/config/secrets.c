/* A secret shows neither in a description nor in a refusal. */
#include "fixture.h"

#include "config/text.h"

#include <string.h>

#define SECRET "hunter2"

static const char *const masked[] = {
    "sasl.password=" SECRET,
    "sasl.username=" SECRET,
    "ssl.key.password=" SECRET,
    "ssl.key.location=" SECRET,
    "ssl.key.pem=" SECRET,
    "ssl.ca.pem=" SECRET,
    "ssl.keystore.password=" SECRET,
    "sasl.oauthbearer.config=" SECRET,
    "client.id=${file:secret}",
    "client.id=a, sasl.password=" SECRET,
    "client.rack=https://me:" SECRET "@host",
};

START_TEST(secret_is_masked_in_the_description_and_clear_in_get) {
    write_text("secret", SECRET);
    load(REQUIRED);
    set("kafka", masked[_i]);
    expect_no_part(describe(), SECRET);
    expect_part(describe(), "=********\"");
    expect_part(get("kafka"), SECRET);
}
END_TEST

static const char *const refused[] = {
    "kafka = \"sasl.jaas.config=" SECRET "\"",
    "kafka = \"sasl.pasword=" SECRET "\"",
    "kafka = \"sasl.password " SECRET "=\"",
    "kafka = \"" SECRET "==\"",
    "kafka = \"${file:secret}\"",
    "kafka = \"debug=all,${file:secret}\"",
    "kafka = \"acks=${file:secret}\"",
    "kafka = \"session.timeout.ms=1${file:secret}\"",
    "kafka = \"security.protocol=ssl sasl.password=" SECRET "\"",
    "kafka = \"sasl.password=${" SECRET "\"",
    "kafka = \"sasl.password=a\"" SECRET "=\"b\"",
    "kafka = \"sasl.password=a\" " SECRET,
    "kafka = [" SECRET "]",
    "sasl.password = " SECRET,
    "brokers = \"me:" SECRET "@host:1\"",
    "stall_ms = \"${file:secret}\"",
    "topics = \"${file:secret}!\"",
    "commit = { policy = \"${file:secret}\" }",
};

START_TEST(secret_is_left_out_of_a_refusal) {
    write_text("secret", SECRET);
    load(REQUIRED);
    expect_no_part(refusal(refused[_i]), SECRET);
}
END_TEST

START_TEST(secret_is_left_out_of_a_key_that_has_its_value_attached) {
    ck_assert_int_eq(ackline_config_set(config, "sasl.password:" SECRET, "", &problem),
                     ACKLINE_ERR_CONFIG);
    expect_no_part(problem.message, SECRET);
}
END_TEST

START_TEST(no_slip_of_one_character_gets_a_secret_quoted) {
    static const char clean[] =
        "kafka = [\"acks=all\", \"sasl.password=" SECRET "\"]; stall_ms = 1";
    int refusals = 0;
    for (size_t at = 0; at < strlen(clean); at++) {
        for (const char *slip = "\"'\\\n ;=[]{$"; *slip; slip++) {
            char text[sizeof clean + 1];
            line_format(text, sizeof text, "%s", clean);
            text[at] = *slip;
            if (try_load(text) != ACKLINE_OK) {
                refusals++;
                expect_no_part(problem.message, SECRET);
            }
        }
    }
    ck_assert_int_gt(refusals, 300);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("config secrets");
    TCase *tests = fixture_case(suite);
    tcase_add_loop_test(tests, secret_is_masked_in_the_description_and_clear_in_get, 0,
                        LENGTH(masked));
    tcase_add_loop_test(tests, secret_is_left_out_of_a_refusal, 0, LENGTH(refused));
    tcase_add_test(tests, secret_is_left_out_of_a_key_that_has_its_value_attached);
    tcase_add_test(tests, no_slip_of_one_character_gets_a_secret_quoted);
    return suite;
}
