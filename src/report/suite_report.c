#include "report/suite_report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "report/command_log.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/terminal.h"

static const enum case_kind plain_kinds[CASE_STATUSES] = {
    [CASE_FAIL] = CASE_KIND_FAIL,           [CASE_ERROR] = CASE_KIND_ERROR,
    [CASE_UNDECIDED] = CASE_KIND_UNDECIDED, [CASE_UPDATED] = CASE_KIND_UPDATED,
    [CASE_SKIPPED] = CASE_KIND_SKIPPED,     [CASE_PASS] = CASE_KIND_PASS,
};

const char *case_kind_name(enum case_kind kind)
{
    static const char *const names[CASE_KINDS] = {
        [CASE_KIND_ERROR] = "error",     [CASE_KIND_CRASH] = "crash",         [CASE_KIND_TIMEOUT] = "timeout",
        [CASE_KIND_FAIL] = "fail",       [CASE_KIND_UNDECIDED] = "undecided", [CASE_KIND_UPDATED] = "updated",
        [CASE_KIND_SKIPPED] = "skipped", [CASE_KIND_PASS] = "pass",
    };
    return names[kind];
}

const char *case_status_name(enum case_status status)
{
    return case_kind_name(plain_kinds[status]);
}

enum case_kind case_kind_of(const struct case_report *item)
{
    if (item->status != CASE_FAIL)
        return plain_kinds[item->status];
    return item->crashed ? CASE_KIND_CRASH : item->timed_out ? CASE_KIND_TIMEOUT : CASE_KIND_FAIL;
}

size_t suite_count_kind(const struct suite_report *report, enum case_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += case_kind_of(report->cases[i]) == kind;
    return count;
}

bool case_status_is_bad(enum case_status status)
{
    return status <= CASE_UNDECIDED;
}

size_t suite_count(const struct suite_report *report, enum case_status status)
{
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += report->cases[i]->status == status;
    return count;
}

enum case_status suite_status(const struct suite_report *report)
{
    if (suite_count(report, CASE_ERROR))
        return CASE_ERROR;
    if (suite_count(report, CASE_FAIL))
        return CASE_FAIL;
    if (suite_count(report, CASE_UNDECIDED))
        return CASE_UNDECIDED;
    return suite_count(report, CASE_SKIPPED) == report->count ? CASE_SKIPPED : CASE_PASS;
}

const char *case_next_note(const struct case_report *item, size_t *next)
{
    while (!case_status_is_bad(item->status) && *next < json_array_size(item->notes)) {
        const char *message =
            json_string_value(json_object_get(json_array_get(item->notes, (*next)++), "message"));
        if (message && !strstr(item->summary, message))
            return message;
    }
    return NULL;
}

static void print_status(FILE *out, enum case_status status, size_t width)
{
    const struct palette *palette = palette_for(out);
    const char *const colours[CASE_STATUSES] = {
        [CASE_FAIL] = palette->bad,          [CASE_ERROR] = palette->bad,
        [CASE_UNDECIDED] = palette->caution, [CASE_UPDATED] = palette->bold,
        [CASE_SKIPPED] = palette->caution,   [CASE_PASS] = palette->good,
    };
    const char *name = case_status_name(status);
    fputs(colours[status], out);
    for (const char *c = name; *c; c++)
        putc(toupper(*c), out);
    fprintf(out, "%s%*s ", palette->reset, width ? (int)(width - strlen(name)) : 0, "");
}

void case_print_line(FILE *out, const struct case_report *item, int name_width)
{
    const struct palette *palette = palette_for(out);
    print_status(out, item->status, strlen("undecided"));
    int padding = name_width - (int)strlen(item->name);
    print_plain(out, item->name, strlen(item->name));
    fprintf(out, "%*s %s%6.1f s%s  ", padding > 0 ? padding : 0, "", palette->dim, item->seconds,
            palette->reset);
    print_plain(out, item->summary, strlen(item->summary));
    putc('\n', out);
    size_t next = 0;
    for (const char *note; (note = case_next_note(item, &next)); putc('\n', out)) {
        fprintf(out, "          %snote:%s ", palette->caution, palette->reset);
        print_plain(out, note, strlen(note));
    }
}

static void print_field(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "    %s: ", label);
    print_plain(out, value, strlen(value));
    putc('\n', out);
}

static void print_failure(FILE *out, const struct suite_report *report, const struct case_report *item)
{
    putc('\n', out);
    print_status(out, item->status, 0);
    print_plain(out, item->name, strlen(item->name));
    putc('\n', out);
    log_print(out, "    ", item->details ? item->details : item->summary);
    print_field(out, "scene", item->scene);
    for (size_t i = 0; i < item->command_count; i++) {
        print_field(out, item->commands[i].label, item->commands[i].ran);
        log_print(out, "    | ", log_tail(item->commands[i].output));
        print_field(out, "seed", item->commands[i].seed);
    }
    print_field(out, "ran in", item->command_count ? report->folder : NULL);
    print_field(out, item->picture ? "picture" : "files", item->picture ? item->picture : item->folder);
    print_field(out, "to rerun it", item->rerun);
    print_field(out, "to accept it", item->accept);
}

/* Such as " (2 crash, 1 timeout)", of the failures. */
static void print_cut_short(FILE *out, const struct suite_report *report)
{
    const char *separator = " (";
    for (enum case_kind kind = CASE_KIND_CRASH; kind <= CASE_KIND_TIMEOUT; kind++) {
        if (suite_count_kind(report, kind)) {
            fprintf(out, "%s%zu %s", separator, suite_count_kind(report, kind), case_kind_name(kind));
            separator = ", ";
        }
    }
    fputs(separator[0] == ',' ? ")" : "", out);
}

void suite_print_ending(FILE *out, const struct suite_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        if (case_status_is_bad(report->cases[i]->status))
            print_failure(out, report, report->cases[i]);
    putc('\n', out);
    if (report->filter) {
        fputs("This run was filtered: ", out);
        log_print(out, "", report->filter);
    }
    print_status(out, suite_status(report), 0);
    fprintf(out, "%zu case%s in %.1f s", report->count, report->count == 1 ? "" : "s", report->seconds);
    const char *separator = ": ";
    for (enum case_status status = 0; status < CASE_STATUSES; status++) {
        if (suite_count(report, status)) {
            fprintf(out, "%s%zu %s", separator, suite_count(report, status), case_status_name(status));
            separator = ", ";
        }
        if (status == CASE_FAIL)
            print_cut_short(out, report);
    }
    putc('\n', out);
}

static json_t *case_json(const struct case_report *item)
{
    json_t *commands = json_array();
    for (size_t i = 0; i < item->command_count; i++) {
        const struct command_report *command = &item->commands[i];
        json_array_append_new(
            commands,
            json_pack("{ss so so so so so}", "key", command->label, "line", json_text(command->line),
                      "output", json_text(command->output), "ran", json_text(command->ran), "environment",
                      json_text(command->environment), "seed",
                      command->seed ? json_integer(strtoll(command->seed, NULL, 10)) : json_null()));
    }
    return json_pack("{so ss ss so sf so so sO? so so so so ss so so so}", "name", json_text(item->name),
                     "gate", item->gate, "status", case_status_name(item->status), "summary",
                     json_text(item->summary), "seconds", item->seconds, "scene", json_text(item->scene),
                     "stored", json_text(item->stored), "result", item->result, "picture",
                     json_text(item->picture), "folder", json_text(item->folder), "commands", commands,
                     "notes", item->notes ? json_incref(item->notes) : json_array(), "kind",
                     case_kind_name(case_kind_of(item)), "actual", json_text(item->actual), "rerun",
                     json_text(item->rerun), "accept", json_text(item->accept));
}

json_t *suite_json(const struct suite_report *report)
{
    json_t *counts = json_object(), *cases = json_array();
    for (enum case_status status = 0; status < CASE_STATUSES; status++)
        json_object_set_new(counts, case_status_name(status),
                            json_integer((json_int_t)suite_count(report, status)));
    for (size_t i = 0; i < report->count; i++)
        json_array_append_new(cases, case_json(report->cases[i]));
    return json_pack("{ss so sf so so so so}", "verdict", case_status_name(suite_status(report)), "suite",
                     json_text(report->path), "seconds", report->seconds, "counts", counts, "cases", cases,
                     "ran_in", json_text(report->folder), "filter", json_text(report->filter));
}
