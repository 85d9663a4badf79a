#include "standing.h"

#include "json.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define WARN(standing, format, ...)                                                                \
    report(ACKLINE_LEVEL_WARNING, "%s [%" PRId32 "]: " format, (standing)->topic,                  \
           (standing)->partition, __VA_ARGS__)

static void add_blocking(struct standing *standing, int64_t start, int64_t end) {
    for (; start < end && standing->blocking_count < BLOCKING_MAX; start++)
        standing->blocking[standing->blocking_count++] = start;
    standing->more_blocking |= start < end;
}

static void apply_checkpoint(struct standing *standing, const char *cluster_id,
                             const rd_kafka_topic_partition_t *stored) {
    ackline_range *settled;
    size_t count;
    ackline_error error;
    ackline_status status =
        ackline_checkpoint_read(cluster_id, stored->topic, stored->partition, stored->offset,
                                stored->metadata, stored->metadata_size, &settled, &count, &error);
    if (status == ACKLINE_ERR_SYSTEM)
        out_of_memory();
    if (status != ACKLINE_OK) {
        WARN(standing, "%s", error.message);
        return;
    }
    int64_t open = standing->committed;
    for (size_t i = 0; i < count && settled[i].start < standing->end; i++) {
        add_blocking(standing, open, settled[i].start);
        open = settled[i].end < standing->end ? settled[i].end : standing->end;
        standing->backlog -= open - settled[i].start;
    }
    free(settled);
}

struct standing standing_of(const char *cluster_id, const rd_kafka_topic_partition_t *stored,
                            int64_t start, int64_t end) {
    struct standing standing = {.topic = stored->topic,
                                .partition = stored->partition,
                                .committed = stored->offset,
                                .end = end,
                                .lag = -1,
                                .backlog = -1};
    if (start < 0 || end < 0) {
        WARN(&standing, "%s", "no leader answers for it, so its end is not known");
    } else if (stored->offset < 0) {
        standing.lag = standing.backlog = end > start ? end - start : 0;
    } else if (stored->offset > end) {
        WARN(&standing, "offset %" PRId64 " is past the end of the log; was the topic recreated?",
             stored->offset);
    } else if (stored->offset < start) {
        /* A consumer would reset, and drop the checkpoint. */
        WARN(&standing, "offsets %" PRId64 " to %" PRId64 " were removed before being committed",
             stored->offset, start - 1);
        standing.lag = end - stored->offset;
        standing.backlog = end > start ? end - start : 0;
    } else {
        standing.lag = standing.backlog = end - stored->offset;
        apply_checkpoint(&standing, cluster_id, stored);
    }
    return standing;
}

static void add_member(struct buffer *out, const char *name, int64_t number) {
    buffer_add_text(out, ",\"");
    buffer_add_text(out, name);
    buffer_add_text(out, "\":");
    if (number < 0)
        buffer_add_text(out, "null");
    else
        buffer_add_number(out, number);
}

static void add_blocking_list(struct buffer *out, const struct standing *standing) {
    for (size_t i = 0; i < standing->blocking_count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        buffer_add_number(out, standing->blocking[i]);
    }
}

void standings_print_json(const struct standing *standings, size_t count) {
    struct buffer line = {0};
    for (size_t i = 0; i < count; i++) {
        const struct standing *standing = &standings[i];
        line.size = 0;
        buffer_add_text(&line, "{\"topic\":");
        json_add_text(&line, standing->topic);
        add_member(&line, "partition", standing->partition);
        add_member(&line, "committed", standing->committed);
        add_member(&line, "end", standing->end);
        add_member(&line, "lag", standing->lag);
        add_member(&line, "backlog", standing->backlog);
        buffer_add_text(&line, ",\"blocking\":[");
        add_blocking_list(&line, standing);
        printf("%s]}\n", buffer_text(&line));
    }
    buffer_free(&line);
}

static int wider(int width, int other) {
    return other > width ? other : width;
}

static void print_cell(int width, int64_t number) {
    if (number < 0)
        printf("  %*s", width, "-");
    else
        printf("  %*" PRId64, width, number);
}

void standings_print_table(const struct standing *standings, size_t count) {
    int name_width = (int)strlen("TOPIC");
    int width = (int)strlen("COMMITTED");
    for (size_t i = 0; i < count; i++) {
        name_width = wider(name_width, (int)strlen(standings[i].topic));
        width = wider(width, snprintf(NULL, 0, "%" PRId64, standings[i].committed));
        width = wider(width, snprintf(NULL, 0, "%" PRId64, standings[i].end));
    }
    printf("%-*s  PARTITION  %*s  %*s  %*s  %*s  BLOCKING\n", name_width, "TOPIC", width,
           "COMMITTED", width, "END", width, "LAG", width, "BACKLOG");

    struct buffer blocking = {0};
    for (size_t i = 0; i < count; i++) {
        const struct standing *standing = &standings[i];
        printf("%-*s  %9" PRId32, name_width, standing->topic, standing->partition);
        print_cell(width, standing->committed);
        print_cell(width, standing->end);
        print_cell(width, standing->lag);
        print_cell(width, standing->backlog);
        blocking.size = 0;
        add_blocking_list(&blocking, standing);
        printf("  %s%s\n", blocking.size > 0 ? buffer_text(&blocking) : "-",
               standing->more_blocking ? ",..." : "");
    }
    buffer_free(&blocking);
}
