#include "fixture.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ackline_config *config;
ackline_error problem;

static char directory[4096];
static char *result;

void start_again(void) {
    ackline_config_free(config);
    config = ackline_config_new();
    ck_assert_ptr_nonnull(config);
}

static void set_up(void) {
    const char *parent = getenv("TMPDIR");
    (void)snprintf(directory, sizeof directory, "%s/ackline-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
    start_again();
}

static void forget_result(void) {
    free(result);
    result = NULL;
}

static void tear_down(void) {
    ackline_config_free(config);
    config = NULL;
    forget_result();
    DIR *files = opendir(".");
    for (struct dirent *file; files && (file = readdir(files));)
        unlink(file->d_name);
    if (files)
        closedir(files);
    ck_assert_int_eq(chdir(".."), 0);
    ck_assert_int_eq(rmdir(strrchr(directory, '/') + 1), 0);
}

TCase *fixture_case(Suite *suite) {
    TCase *tests = tcase_create("config");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);
    return tests;
}

void write_bytes(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

ackline_status try_load(const char *text) {
    write_text("a.conf", text);
    return ackline_config_load(config, "a.conf", &problem);
}

static void expect_ok(ackline_status status) {
    ck_assert_msg(status == ACKLINE_OK, "refused: %s", problem.message);
}

void load(const char *text) {
    expect_ok(try_load(text));
}

void set(const char *key, const char *value) {
    expect_ok(ackline_config_set(config, key, value, &problem));
}

const char *get(const char *key) {
    forget_result();
    expect_ok(ackline_config_get(config, key, &result, &problem));
    return result;
}

const char *describe(void) {
    forget_result();
    expect_ok(ackline_config_describe(config, &result, &problem));
    return result;
}

const char *refusal(const char *text) {
    forget_result();
    ackline_status status = try_load(text);
    if (status == ACKLINE_OK)
        status = ackline_config_describe(config, &result, &problem);
    ck_assert_msg(status == ACKLINE_ERR_CONFIG, "not refused: %.500s", text);
    return problem.message;
}

void expect_part(const char *text, const char *part) {
    ck_assert_msg(strstr(text, part), "no <%s> in <%.1500s>", part, text);
}

void expect_no_part(const char *text, const char *part) {
    ck_assert_msg(!strstr(text, part), "<%s> is in <%.1500s>", part, text);
}
