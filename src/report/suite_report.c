#include "report/suite_report.h"

#include <ctype.h>
#include <string.h>

#include "report/escape.h"
#include "report/json.h"
#include "report/terminal.h"

#define OUTPUT_LINES_SHOWN 20

const char *case_status_name(enum case_status status)
{
    static const char *const names[CASE_STATUSES] = {
        [CASE_FAIL] = "fail",       [CASE_ERROR] = "error",     [CASE_UNDECIDED] = "undecided",
        [CASE_UPDATED] = "updated", [CASE_SKIPPED] = "skipped", [CASE_PASS] = "pass",
    };
    return names[status];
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

static void print_indented(FILE *out, const char *indent, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        fputs(indent, out);
        print_plain(out, text, length);
        putc('\n', out);
        text += length + (text[length] == '\n');
    }
}

static const char *last_lines(const char *text, int lines)
{
    const char *start = text + strlen(text);
    while (start > text && !(start[-1] == '\n' && *start && --lines == 0))
        start--;
    return start;
}

static void print_field(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "    %s: ", label);
    print_plain(out, value, strlen(value));
    putc('\n', out);
}

static void print_failure(FILE *out, const struct case_report *item)
{
    putc('\n', out);
    print_status(out, item->status, 0);
    print_plain(out, item->name, strlen(item->name));
    putc('\n', out);
    print_indented(out, "    ", item->details ? item->details : item->summary);
    print_field(out, "scene", item->scene);
    for (size_t i = 0; i < item->command_count; i++) {
        print_field(out, item->commands[i].label, item->commands[i].line);
        print_indented(out, "    | ", last_lines(item->commands[i].output, OUTPUT_LINES_SHOWN));
    }
    print_field(out, item->picture ? "picture" : "files", item->picture ? item->picture : item->folder);
}

void suite_print_ending(FILE *out, const struct suite_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        if (case_status_is_bad(report->cases[i]->status))
            print_failure(out, report->cases[i]);
    putc('\n', out);
    print_status(out, suite_status(report), 0);
    fprintf(out, "%zu case%s in %.1f s", report->count, report->count == 1 ? "" : "s", report->seconds);
    const char *separator = ": ";
    for (enum case_status status = 0; status < CASE_STATUSES; status++) {
        if (suite_count(report, status)) {
            fprintf(out, "%s%zu %s", separator, suite_count(report, status), case_status_name(status));
            separator = ", ";
        }
    }
    putc('\n', out);
}

static json_t *case_json(const struct case_report *item)
{
    json_t *commands = json_array();
    for (size_t i = 0; i < item->command_count; i++) {
        const struct command_report *command = &item->commands[i];
        json_array_append_new(commands,
                              json_pack("{ss so so}", "key", command->label, "line", json_text(command->line),
                                        "output", json_text(command->output)));
    }
    return json_pack("{so ss ss so sf so so sO? so so so so}", "name", json_text(item->name), "gate",
                     item->gate, "status", case_status_name(item->status), "summary",
                     json_text(item->summary), "seconds", item->seconds, "scene", json_text(item->scene),
                     "stored", json_text(item->stored), "result", item->result, "picture",
                     json_text(item->picture), "folder", json_text(item->folder), "commands", commands,
                     "notes", item->notes ? json_incref(item->notes) : json_array());
}

json_t *suite_json(const struct suite_report *report)
{
    json_t *counts = json_object(), *cases = json_array();
    for (enum case_status status = 0; status < CASE_STATUSES; status++)
        json_object_set_new(counts, case_status_name(status),
                            json_integer((json_int_t)suite_count(report, status)));
    for (size_t i = 0; i < report->count; i++)
        json_array_append_new(cases, case_json(report->cases[i]));
    return json_pack("{ss so sf so so}", "verdict", case_status_name(suite_status(report)), "suite",
                     json_text(report->path), "seconds", report->seconds, "counts", counts, "cases", cases);
}
