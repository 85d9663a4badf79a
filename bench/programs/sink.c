/* Reads the JSON lines of `kcat -J` or `ackline consume`, and times them from first to last. With
 * "ack" it is also the child of --exec that only acks. The report goes to a file. */
#include "common.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20 };

struct sink {
    bool acks;
    int64_t records, offset_sum, first_ns, last_ns;
    char input[BUFFER_BYTES];
    char answers[BUFFER_BYTES]; /* each is shorter than the line that it answers */
    size_t answer_bytes;
};

/* No record of the benchmark has a quote in it, so a name cannot be found in the wrong place. */
static const char *field(const char *line, const char *name) {
    const char *found = strstr(line, name);
    if (!found)
        die("no %s in: %s", name, line);
    return found + strlen(name);
}

static void take_line(struct sink *sink, const char *line) {
    sink->records++;
    sink->offset_sum += strtoll(field(line, "\"offset\":"), NULL, 10);
    if (!sink->acks)
        return;
    const char *id = field(line, "\"id\":\"");
    char *end = stpcpy(sink->answers + sink->answer_bytes, "ack ");
    end = mempcpy(end, id, strcspn(id, "\""));
    *end++ = '\n';
    sink->answer_bytes = (size_t)(end - sink->answers);
}

/* Returns the size of the unfinished last line, which it moves to the front. */
static size_t take_lines(struct sink *sink, size_t size) {
    char *line = sink->input;
    for (char *end; (end = memchr(line, '\n', size)); line = end + 1) {
        *end = '\0';
        take_line(sink, line);
        size -= (size_t)(end + 1 - line);
    }
    memmove(sink->input, line, size);
    if (fwrite(sink->answers, 1, sink->answer_bytes, stdout) != sink->answer_bytes)
        die("cannot answer");
    sink->answer_bytes = 0;
    return size;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3 || (argc == 3 && strcmp(argv[2], "ack") != 0))
        die("usage: REPORT_FILE [ack]");
    struct sink *sink = allocate(1, sizeof *sink);
    sink->acks = argc == 3;
    setvbuf(stdout, NULL, _IONBF, 0);

    size_t kept = 0;
    for (ssize_t got; (got = read(STDIN_FILENO, sink->input + kept, BUFFER_BYTES - kept)) > 0;) {
        if (!sink->first_ns)
            sink->first_ns = now_ns();
        kept = take_lines(sink, kept + (size_t)got);
        sink->last_ns = now_ns();
    }

    FILE *report = fopen(argv[1], "w");
    if (!report)
        die("cannot write %s", argv[1]);
    fprintf(report, "{\"records\": %" PRId64 ", \"offset_sum\": %" PRId64 ", \"seconds\": %.6f}\n",
            sink->records, sink->offset_sum,
            (double)(sink->last_ns - sink->first_ns) / NANOS_PER_SECOND);
    free(sink);
    return fclose(report) != 0;
}
