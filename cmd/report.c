#include "report.h"

#include "utf8.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static ackline_level threshold = ACKLINE_LEVEL_WARNING;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_drawn;
static bool progress_hidden;

void report_more(void) {
    threshold = threshold < ACKLINE_LEVEL_INFO ? ACKLINE_LEVEL_INFO : ACKLINE_LEVEL_DEBUG;
}

static void make_printable(char *line) {
    unsigned char *at = (unsigned char *)line;
    const unsigned char *end = at + strlen(line);
    while (at < end) {
        size_t length = utf8_length(at, end);
        bool control = *at < ' ' || *at == 0x7f || (length == 2 && *at == 0xc2 && at[1] < 0xa0);
        if (length == 0 || control)
            *at++ = '?';
        else
            at += length;
    }
}

static void erase_locked(void) {
    if (progress_drawn)
        fputs(ERASE_LINE, stderr);
    progress_drawn = false;
}

PRINTF_LIKE(2, 0) static void vreport(ackline_level level, const char *format, va_list arguments) {
    if (level > threshold)
        return;
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    make_printable(line);
    const char *label = level <= ACKLINE_LEVEL_ERROR     ? "error: "
                        : level == ACKLINE_LEVEL_WARNING ? "warning: "
                                                         : "";
    pthread_mutex_lock(&lock);
    erase_locked();
    fprintf(stderr, "ackline: %s%s\n", label, line);
    pthread_mutex_unlock(&lock);
}

void report(ackline_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vreport(level, format, arguments);
    va_end(arguments);
}

int fail(int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vreport(ACKLINE_LEVEL_ERROR, format, arguments);
    va_end(arguments);
    return exit_status;
}

int fail_with(ackline_status status, const ackline_error *error) {
    return fail(status == ACKLINE_ERR_CONFIG ? EXIT_USAGE : EXIT_FAILED, "%s", error->message);
}

void out_of_memory(void) {
    _exit(fail(EXIT_FAILED, "out of memory"));
}

bool progress_possible(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void progress_draw(const char *format, ...) {
    char line[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    /* A line that wraps cannot be erased. The blanks set off what a child logs after it. */
    struct winsize window = {0};
    bool measured = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 3;
    int width = (measured ? window.ws_col : 80) - 3;

    pthread_mutex_lock(&lock);
    if (!progress_hidden) {
        fprintf(stderr, ERASE_LINE "%.*s  ", width, line);
        progress_drawn = true;
    }
    pthread_mutex_unlock(&lock);
}

void progress_erase(void) {
    pthread_mutex_lock(&lock);
    erase_locked();
    pthread_mutex_unlock(&lock);
}

void progress_hide(bool hidden) {
    pthread_mutex_lock(&lock);
    erase_locked();
    progress_hidden = hidden;
    pthread_mutex_unlock(&lock);
}
