/* JUnit XML, in the dialect that Jenkins and GitLab read. It has no "undecided": that is a failure. */
#include <string.h>
#include <time.h>

#include "report/command_log.h"
#include "report/escape.h"
#include "report/suite_report.h"

static void print_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_markup(out, value);
    putc('"', out);
}

static void print_field(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "%s: ", label);
    print_markup(out, value);
    putc('\n', out);
}

/* Viewers show only this element's text beside a failure, so it has the commands and their output too. */
static void print_problem(FILE *out, const struct suite_report *report, const struct case_report *item)
{
    const char *element = item->status == CASE_ERROR ? "error" : "failure";
    fprintf(out, "      <%s", element);
    print_attribute(out, "type", case_status_name(item->status));
    print_attribute(out, "message", item->summary);
    putc('>', out);
    print_markup(out, item->details ? item->details : item->summary);
    putc('\n', out);
    print_field(out, "to rerun it", item->rerun);
    print_field(out, "to accept it", item->accept);
    print_field(out, "picture", item->picture);
    print_field(out, "ran in", item->command_count ? report->folder : NULL);
    for (size_t i = 0; i < item->command_count; i++) {
        const struct command_report *command = &item->commands[i];
        print_field(out, command->label, command->ran);
        print_field(out, "seed", command->seed);
        print_log_markup(out, command->output, command->output + strlen(command->output));
    }
    fprintf(out, "</%s>\n", element);
}

static void print_case(FILE *out, const struct suite_report *report, const struct case_report *item)
{
    fputs("    <testcase", out);
    print_attribute(out, "classname", item->section);
    print_attribute(out, "name", item->name);
    fprintf(out, " time=\"%.3f\">\n", item->seconds);
    if (case_status_is_bad(item->status)) {
        print_problem(out, report, item);
    } else if (item->status == CASE_SKIPPED) {
        fputs("      <skipped", out);
        print_attribute(out, "message", item->summary);
        fputs("/>\n", out);
    } else {
        fputs("      <system-out>", out);
        print_markup(out, item->summary);
        size_t next = 0;
        for (const char *note; (note = case_next_note(item, &next)); print_markup(out, note))
            fputs("\nnote: ", out);
        fputs("</system-out>\n", out);
    }
    fputs("    </testcase>\n", out);
}

void suite_print_junit(FILE *out, const struct suite_report *report)
{
    char timestamp[32];
    strftime(timestamp, sizeof timestamp, "%FT%T",
             gmtime_r(&(time_t){(time_t)report->started}, &(struct tm){0}));
    fputs(SUITE_JUNIT_OPENING, out);
    print_attribute(out, "name", report->path);
    fprintf(
        out,
        " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\" timestamp=\"%s\">\n",
        report->count, suite_count(report, CASE_FAIL) + suite_count(report, CASE_UNDECIDED),
        suite_count(report, CASE_ERROR), suite_count(report, CASE_SKIPPED), report->seconds, timestamp);
    if (report->filter) {
        fputs("    <properties><property name=\"filter\"", out);
        print_attribute(out, "value", report->filter);
        fputs("/></properties>\n", out);
    }
    for (size_t i = 0; i < report->count; i++)
        print_case(out, report, report->cases[i]);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
