#include "cases.h"

#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASES_AT_ONCE 40
#define CASE_TIMEOUT_S 200

static const char *wanted = "";
static int running, passed, failed;

static bool run_alone(const TTest *test, int index) {
    TCase *tests = tcase_create("mock cluster");
    tcase_set_timeout(tests, CASE_TIMEOUT_S);
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, test, index, index + 1);
    Suite *suite = suite_create(test->name);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_SILENT);
    bool ok = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
    if (!ok)
        srunner_print(runner, CK_NORMAL);
    srunner_free(runner);
    return ok;
}

static void wait_for_one(void) {
    int status = 0;
    if (wait(&status) > 0 && status == 0)
        passed++;
    else
        failed++;
    running--;
}

void add_loop(const TTest *test, int count) {
    for (int index = 0; index < count && strstr(test->name, wanted); index++) {
        if (running == CASES_AT_ONCE)
            wait_for_one();
        pid_t child = fork();
        if (child == 0) {
            bool ok = run_alone(test, index);
            fflush(stdout);
            _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        if (child > 0)
            running++;
        else
            failed++;
    }
}

void add_case(const TTest *test) {
    add_loop(test, 1);
}

int main(int argc, char **argv) {
    if (argc > 1)
        wanted = argv[1];
    add_cases();
    while (running)
        wait_for_one();
    printf("%d passed, %d failed\n", passed, failed);
    return passed && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
