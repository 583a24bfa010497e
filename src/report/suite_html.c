/* One page with its pictures inside it, whose policy lets it load nothing. It reads well without the files in
 * page/, which a CI server may block; what has the class "unstyled" shows only then. */
#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/asset.h"
#include "report/command_log.h"
#include "report/escape.h"
#include "report/suite_pictures.h"
#include "report/suite_report.h"

/* With more cases to look at than this, each starts as one line. */
#define MOST_OPEN_CASES 5

extern const struct asset report_assets[];
static const struct asset *const style = &report_assets[0], *const script = &report_assets[1];

struct page {
    FILE *out;
    const struct suite_report *report;
    struct picture_budget budget;
    size_t noteworthy;
};

static bool is_noteworthy(const struct case_report *item)
{
    return case_status_is_bad(item->status) || item->status == CASE_UPDATED;
}

/* The same in every run, so that a link to a case outlives one. */
static void print_anchor(FILE *out, const struct case_report *item)
{
    fputs("case-", out);
    for (const unsigned char *c = (const unsigned char *)item->name; *c; c++)
        fprintf(out, isalnum(*c) || strchr("/.-_", *c) ? "%c" : "~%02x", *c);
}

static void print_element(FILE *out, const char *opening, const char *text, const char *closing)
{
    fputs(opening, out);
    print_markup(out, text);
    fputs(closing, out);
}

static void print_field(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "<dt>%s</dt>", label);
    print_element(out, "<dd><code>", value, "</code></dd>\n");
}

/* In a pre, since every space in it counts. */
static void print_pasteable(FILE *out, const char *kind, const char *label, const char *line)
{
    if (!line)
        return;
    fprintf(out, "<dt>%s</dt><dd><pre class=\"paste %s\">", label, kind);
    print_element(out, "", line, "</pre></dd>\n");
}

static void print_log_part(FILE *out, const char *log, const char *end)
{
    fputs("<pre class=\"log\">", out);
    print_log_markup(out, log, end);
    fputs("</pre>\n", out);
}

static void print_log(FILE *out, const char *log)
{
    const char *tail = log_tail(log);
    if (!log[0])
        return;
    fputs("<dt>it printed</dt><dd>", out);
    if (tail > log) {
        fputs("<details class=\"earlier\"><summary>earlier lines</summary>", out);
        print_log_part(out, log, tail);
        fputs("</details>", out);
    }
    print_log_part(out, tail, tail + strlen(tail));
    fputs("</dd>\n", out);
}

static void print_fields(const struct page *page, const struct case_report *item)
{
    FILE *out = page->out;
    bool is_bad = case_status_is_bad(item->status);
    fputs("<dl>\n", out);
    print_pasteable(out, "rerun", "to rerun it", item->rerun);
    print_pasteable(out, "accept", "to accept it", item->accept);
    if (is_bad && item->rerun && !item->accept)
        fputs("<dt>to accept it</dt><dd>change the suite: --update stores nothing for this case</dd>\n", out);
    for (size_t i = 0; i < item->command_count; i++) {
        const struct command_report *command = &item->commands[i];
        print_pasteable(out, "ran", command->label, command->ran);
        print_log(out, command->output);
        print_field(out, "seed", command->seed);
        print_field(out, "environment", is_bad ? command->environment : NULL);
    }
    print_field(out, "ran in", item->command_count ? page->report->folder : NULL);
    print_field(out, "scene", item->scene);
    print_field(out, "stored in", item->stored);
    print_field(out, "actual picture", item->actual);
    print_field(out, "picture file", item->picture);
    print_field(out, "files kept in", item->folder);
    fputs("</dl>\n", out);
}

static void print_case(struct page *page, const struct case_report *item)
{
    FILE *out = page->out;
    const char *kind = case_kind_name(case_kind_of(item));
    fprintf(out, "<details class=\"%s\"%s>\n<summary><span class=\"status\">%s</span> ", kind,
            is_noteworthy(item) && page->noteworthy <= MOST_OPEN_CASES ? " open" : "", kind);
    print_element(out, "<b>", item->name, "</b> ");
    print_element(out, "<span class=\"finding\">", item->summary, "");
    size_t next = 0;
    for (const char *note; (note = case_next_note(item, &next));)
        print_element(out, "<br><span class=\"dim\">note:</span> ", note, "");
    fprintf(out, "</span> <span class=\"dim\">(%s, %.1f s) <a aria-label=\"link to this case\" href=\"#",
            item->gate, item->seconds);
    print_anchor(out, item);
    /* A browser opens the details that hold a link's target. */
    fputs("\">#</a></span></summary>\n<div id=\"", out);
    print_anchor(out, item);
    print_element(out, "\">\n<h2 class=\"unstyled\">", item->name, "</h2>\n");
    if (item->picture)
        print_sheet(out, item->picture, &page->budget);
    if (item->details)
        print_element(out, "<pre>", item->details, "</pre>\n");
    print_fields(page, item);
    fputs("</div>\n</details>\n", out);
}

static void print_link(struct page *page, const struct case_report *item)
{
    const char *kind = case_kind_name(case_kind_of(item));
    if (!is_noteworthy(item))
        return;
    fprintf(page->out, "<li class=\"%s\"><a href=\"#", kind);
    print_anchor(page->out, item);
    fprintf(page->out, "\"><span class=\"status\">%s</span> ", kind);
    print_element(page->out, "<span>", item->name, "</span></a></li>\n");
}

static void print_each(struct page *page, enum case_kind kind,
                       void (*print)(struct page *page, const struct case_report *item))
{
    for (size_t i = 0; i < page->report->count; i++)
        if (case_kind_of(page->report->cases[i]) == kind)
            print(page, page->report->cases[i]);
}

static void print_counts(FILE *out, const struct suite_report *report)
{
    fputs("<p class=\"counts\">\n", out);
    for (enum case_kind kind = 0; kind < CASE_KINDS; kind++) {
        const char *name = case_kind_name(kind);
        if (suite_count_kind(report, kind))
            fprintf(out, "<a class=\"%s\" href=\"#%s\">%zu %s</a><span class=\"unstyled\">;</span>\n", name,
                    name, suite_count_kind(report, kind), name);
    }
    fputs("</p>\n", out);
}

static void print_header(const struct page *page)
{
    FILE *out = page->out;
    const struct suite_report *report = page->report;
    const char *verdict = case_status_name(suite_status(report));
    char date[32];
    strftime(date, sizeof date, "%F %R UTC", gmtime_r(&(time_t){(time_t)report->started}, &(struct tm){0}));
    fprintf(out, "<header>\n<h1><span class=\"status %s\">%s</span> ", verdict, verdict);
    print_element(out, "", report->path, "</h1>\n");
    fprintf(out, "<p class=\"dim\">%zu case%s in %.1f s, %s, parity " PARITY_VERSION "</p>\n", report->count,
            report->count == 1 ? "" : "s", report->seconds, date);
    if (report->filter)
        print_element(out, "<p class=\"filtered\">This run was filtered: ", report->filter, "</p>\n");
    if (page->budget.sheets)
        fputs(
            "<p class=\"unstyled\"><b>This viewer blocks the page's styles, and probably its pictures, as "
            "Jenkins does.</b> They are inside this file: save it, and open your copy. Each case also gives "
            "the path of its picture file.</p>\n",
            out);
    print_counts(out, report);
    fputs("</header>\n", out);
}

static void print_asset(FILE *out, const char *tag, const char *attributes, const struct asset *asset)
{
    fprintf(out, "<%s%s>%.*s</%s>\n", tag, attributes, (int)asset->size, asset->bytes, tag);
}

void suite_print_html(FILE *out, const struct suite_report *report)
{
    struct page page = {out, report};
    size_t sheets = 0;
    for (size_t i = 0; i < report->count; i++) {
        sheets += report->cases[i]->picture != NULL;
        page.noteworthy += is_noteworthy(report->cases[i]);
    }
    page.budget = picture_budget_for(sheets);

    fprintf(out,
            SUITE_HTML_OPENING "content=\"default-src 'none'; img-src data:; style-src 'sha256-%s'; "
                               "script-src 'sha256-%s'\">\n<title>%s: ",
            style->sha256, script->sha256, case_status_name(suite_status(report)));
    print_element(out, "", report->path, "</title>\n");
    print_asset(out, "style", "", style);
    print_asset(out, "script", " type=\"module\"", script);
    fputs("</head>\n<body>\n", out);
    print_header(&page);
    if (page.noteworthy > 1) {
        fputs("<nav aria-label=\"cases to look at\">\n<ol>\n", out);
        for (enum case_kind kind = 0; kind < CASE_KINDS; kind++)
            print_each(&page, kind, print_link);
        fputs("</ol>\n</nav>\n", out);
    }
    fputs("<main>\n", out);
    for (enum case_kind kind = 0; kind < CASE_KINDS; kind++) {
        fprintf(out, "<section id=\"%s\">\n", case_kind_name(kind));
        print_each(&page, kind, print_case);
        fputs("</section>\n", out);
    }
    fputs("</main>\n</body>\n</html>\n", out);
}
