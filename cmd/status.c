/* ackline status */
#include "buffer.h"
#include "command.h"
#include "flags.h"
#include "inquiry.h"
#include "number.h"
#include "setting.h"
#include "standing.h"

#include <regex.h>
#include <stdlib.h>

static const char help[] =
    "Usage: ackline status [OPTION]... [TOPIC | ^REGEX]...\n"
    "Show where a group stands on each partition, without joining it. With no topics,\n"
    "show those that the group has offsets for.\n"
    "\n"
    "Settings (brokers and a group are needed, from a file or from flags):\n" SHARED_HELP "\n"
    "  -J                one JSON object a line, with null for what is not known\n"
    "  -m SECONDS        wait this long for each of the cluster's replies (default 5)\n"
    "  -v                also show librdkafka's log\n"
    "\n"
    "Columns:\n"
    "  committed         the stored offset: every record below it is settled\n"
    "  end               the end of the log, short of any open transaction\n"
    "  lag               end less committed, as other tools show it\n"
    "  backlog           lag less the records that the checkpoint has as settled\n"
    "  blocking          the first 10 open offsets that settled records wait behind\n"
    "\n"
    "Example:\n"
    "  ackline status -b localhost:9092 -G billing\n"
    "\n"
    "Exit status: 0 shown, 1 no answer or nothing to show, 2 wrong usage or config.\n";

/* A config must name topics, and here it need not. This stands in until the user's replace it. */
#define NO_TOPIC_NAMED "ackline.status.no-topic-named"

enum { DEFAULT_TIMEOUT_S = 5, TIMEOUT_MAX_S = 3600 };

struct options {
    bool json;
    int64_t timeout_s;
};

static int take_flag(int flag, const char *value, void *context) {
    struct options *options = context;
    options->json |= flag == 'J';
    if (flag == 'm' && (!number_parse(value, strlen(value), TIMEOUT_MAX_S, &options->timeout_s) ||
                        options->timeout_s == 0))
        return fail(EXIT_USAGE, "-m needs seconds from 1 to %d, not \"%s\"", TIMEOUT_MAX_S, value);
    return CARRY_ON;
}

static const struct syntax syntax = {
    .help = help,
    .short_flags = SHARED_SHORT_FLAGS "Jm:",
    .long_flags = (const struct option[]){SHARED_LONG_FLAGS, {0}},
    .take = take_flag,
    .operands = OPERANDS_TOPICS,
    .ignores_policy = true,
};

struct survey {
    struct inquiry inquiry;
    char *group;
    bool *chosen; /* for each topic of the metadata */
    bool incomplete;
    partition_list *all;
    partition_list *led; /* those with a leader: one without would fail the question for all */
    partition_list *committed, *starts, *ends;
};

/* Returns whether any topic has this name or matches this pattern. */
static bool choose(struct survey *survey, const char *subscription) {
    const struct rd_kafka_metadata *metadata = survey->inquiry.metadata;
    regex_t pattern;
    bool is_pattern =
        subscription[0] == '^' && regcomp(&pattern, subscription, REG_EXTENDED | REG_NOSUB) == 0;
    bool found = false;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const char *name = metadata->topics[i].topic;
        if ((is_pattern ? regexec(&pattern, name, 0, NULL, 0) : strcmp(subscription, name)) == 0)
            found = survey->chosen[i] = true;
    }
    if (is_pattern)
        regfree(&pattern);
    return found;
}

static void choose_named(struct survey *survey, char *subscriptions) {
    while (subscriptions) {
        const char *subscription = strsep(&subscriptions, "\n");
        if (choose(survey, subscription))
            continue;
        bool is_pattern = subscription[0] == '^';
        survey->incomplete |= !is_pattern;
        report(is_pattern ? ACKLINE_LEVEL_WARNING : ACKLINE_LEVEL_ERROR,
               "no topic that this user may see %s %s", is_pattern ? "matches" : "is named",
               subscription);
    }
}

static bool choose_committed(struct survey *survey) {
    partition_list *committed;
    if (!inquire_committed(&survey->inquiry, survey->group, NULL, &committed))
        return false;
    bool found = false;
    for (int i = 0; i < committed->cnt; i++)
        if (i == 0 || strcmp(committed->elems[i].topic, committed->elems[i - 1].topic) != 0)
            found |= choose(survey, committed->elems[i].topic);
    rd_kafka_topic_partition_list_destroy(committed);
    if (!found)
        report(ACKLINE_LEVEL_ERROR, "the group %s has no offsets; check its name, or name topics",
               survey->group);
    return found;
}

static bool list_partitions(struct survey *survey, char *subscriptions) {
    const struct rd_kafka_metadata *metadata = survey->inquiry.metadata;
    survey->chosen = calloc((size_t)metadata->topic_cnt + 1, sizeof *survey->chosen);
    if (!survey->chosen)
        out_of_memory();
    if (strcmp(subscriptions, NO_TOPIC_NAMED) != 0)
        choose_named(survey, subscriptions);
    else if (!choose_committed(survey))
        return false;

    survey->all = rd_kafka_topic_partition_list_new(0);
    survey->led = rd_kafka_topic_partition_list_new(0);
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const struct rd_kafka_metadata_topic *topic = &metadata->topics[i];
        for (int j = 0; survey->chosen[i] && j < topic->partition_cnt; j++) {
            const struct rd_kafka_metadata_partition *partition = &topic->partitions[j];
            rd_kafka_topic_partition_list_add(survey->all, topic->topic, partition->id);
            if (partition->leader >= 0)
                rd_kafka_topic_partition_list_add(survey->led, topic->topic, partition->id);
        }
    }
    return survey->all->cnt > 0;
}

/* The ends come last, so that a running consumer cannot seem to be past them. */
static bool ask(struct survey *survey) {
    struct inquiry *inquiry = &survey->inquiry;
    return inquire_committed(inquiry, survey->group, survey->all, &survey->committed) &&
           inquire_log(inquiry, survey->led, RD_KAFKA_OFFSET_BEGINNING, &survey->starts) &&
           inquire_log(inquiry, survey->led, RD_KAFKA_OFFSET_END, &survey->ends);
}

static int64_t offset_in(partition_list *list, const rd_kafka_topic_partition_t *wanted) {
    const rd_kafka_topic_partition_t *found =
        rd_kafka_topic_partition_list_find(list, wanted->topic, wanted->partition);
    return found && !found->err ? found->offset : -1;
}

static void show(struct survey *survey, bool json) {
    rd_kafka_topic_partition_list_sort(survey->committed, NULL, NULL);
    const char *cluster_id = survey->inquiry.cluster_id ? survey->inquiry.cluster_id : "";
    size_t count = (size_t)survey->committed->cnt;
    struct standing *standings = calloc(count + 1, sizeof *standings);
    if (!standings)
        out_of_memory();
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_topic_partition_t *stored = &survey->committed->elems[i];
        standings[i] = standing_of(cluster_id, stored, offset_in(survey->starts, stored),
                                   offset_in(survey->ends, stored));
    }
    (json ? standings_print_json : standings_print_table)(standings, count);
    free(standings);
}

static void end_survey(struct survey *survey) {
    partition_list *lists[] = {survey->all, survey->led, survey->committed, survey->starts,
                               survey->ends};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        if (lists[i])
            rd_kafka_topic_partition_list_destroy(lists[i]);
    free(survey->chosen);
    free(survey->group);
    inquiry_close(&survey->inquiry);
}

static int show_status(const ackline_config *config, const struct options *options) {
    struct survey survey = {.group = setting_text(config, "group")};
    char *subscriptions = setting_text(config, "topics");
    bool answered = inquiry_open(&survey.inquiry, config, (int)options->timeout_s * 1000) &&
                    list_partitions(&survey, subscriptions) && ask(&survey);
    if (answered)
        show(&survey, options->json);
    int failure = survey.inquiry.client ? EXIT_FAILED : EXIT_USAGE;
    free(subscriptions);
    end_survey(&survey);
    return answered && !survey.incomplete ? EXIT_CLEAN : failure;
}

int status_main(int argc, char **argv) {
    struct options options = {.timeout_s = DEFAULT_TIMEOUT_S};
    ackline_config *config = ackline_config_new();
    ackline_error error;
    ackline_status status = ackline_config_set(config, "topics", NO_TOPIC_NAMED, &error);
    int result = status == ACKLINE_OK ? flags_read(argc, argv, &syntax, &options, config)
                                      : fail_with(status, &error);
    if (result == CARRY_ON)
        result = show_status(config, &options);
    ackline_config_free(config);
    return result;
}
