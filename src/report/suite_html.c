/* One page with its pictures inside it. It has no script, and its policy lets it load nothing. */
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#include "base/stated_limits.h"
#include "report/escape.h"
#include "report/suite_report.h"

static const char head[] = SUITE_HTML_OPENING
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2128; --dim: #5a6470;\n"
    "  --line: #d9dde3; --bad: #c22f22; --caution: #936000; --good: #17784a; --new: #1f62c4 }\n"
    "@media (prefers-color-scheme: dark) { :root { --page: #12151a; --card: #1b2027; --ink: #e4e8ee;\n"
    "  --dim: #98a2af; --line: #313944; --bad: #ff8073; --caution: #e8b44a; --good: #56ce92; --new: #7ab0ff "
    "} }\n"
    "body { margin: 0 auto; padding: 24px; max-width: 1200px; background: var(--page); color: var(--ink);\n"
    "  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }\n"
    "h1 { margin: 0; font-size: 24px }\n"
    ".fail, .error { --tone: var(--bad) } .undecided, .skipped { --tone: var(--caution) }\n"
    ".pass { --tone: var(--good) } .updated { --tone: var(--new) }\n"
    ".status { color: var(--tone); font-weight: 700; text-transform: uppercase }\n"
    ".dim, dt { color: var(--dim) }\n"
    ".bar { display: flex; gap: 2px; margin: 14px 0 8px } .bar i { height: 8px; background: var(--tone) }\n"
    "nav { margin-bottom: 20px } nav a { margin-right: 20px; color: var(--tone); font-weight: 600 }\n"
    "details { margin: 6px 0; background: var(--card); border: 1px solid var(--line);\n"
    "  border-left: 4px solid var(--tone); border-radius: 6px }\n"
    "details[open] { margin-bottom: 14px } details > div { padding: 0 14px 12px }\n"
    "summary { display: grid; grid-template-columns: 7.5em 15em 1fr auto; gap: 0 14px; padding: 8px 14px;\n"
    "  cursor: pointer }\n"
    "@media (max-width: 800px) { summary { grid-template-columns: 7.5em 1fr } summary b ~ * { grid-column: 2 "
    "} }\n"
    "pre, dd { font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap }\n"
    "pre { margin: 8px 0; padding: 10px; max-height: 30em; overflow: auto; background: var(--page);\n"
    "  border-radius: 4px }\n"
    "dl { display: grid; grid-template-columns: 12em 1fr; align-items: baseline; margin: 8px 0 0 }\n"
    "dd { margin: 0 }\n"
    "figure { margin: 4px 0; overflow: auto } figure input { display: none }\n"
    "img { display: block; max-width: 100%; cursor: zoom-in }\n"
    ":checked + img { max-width: none; zoom: 2; image-rendering: pixelated; cursor: zoom-out }\n"
    "</style>\n";

static void print_base64(FILE *out, FILE *in)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t count = 3; count == 3;) {
        unsigned char bytes[3] = {0};
        count = fread(bytes, 1, 3, in);
        uint32_t bits = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; count && i < 4; i++)
            putc(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

static void print_picture(FILE *out, const char *path, size_t *room)
{
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (file && fstat(fileno(file), &status) == 0 && (size_t)status.st_size <= *room) {
        *room -= (size_t)status.st_size;
        fputs("<figure><label><input type=\"checkbox\">"
              "<img alt=\"What was expected, what came, and the difference\" src=\"data:image/png;base64,",
              out);
        print_base64(out, file);
        fputs("\"></label></figure>\n", out);
    } else {
        fputs("<p class=\"dim\">This page has no room for the picture, which is at ", out);
        print_markup(out, path);
        fputs("</p>\n", out);
    }
    if (file)
        fclose(file);
}

static void print_block(FILE *out, const char *text)
{
    if (!text || !text[0])
        return;
    fputs("<pre>", out);
    print_markup(out, text);
    fputs("</pre>\n", out);
}

static void print_field(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "<dl><dt>%s</dt><dd>", label);
    print_markup(out, value);
    fputs("</dd></dl>\n", out);
}

static void print_case(FILE *out, const struct case_report *item, size_t *room)
{
    const char *status = case_status_name(item->status);
    fprintf(out, "<details class=\"%s\"%s>\n<summary><span class=\"status\">%s</span><b>", status,
            case_status_is_bad(item->status) || item->picture ? " open" : "", status);
    print_markup(out, item->name);
    fputs("</b><span>", out);
    print_markup(out, item->summary);
    size_t next = 0;
    for (const char *note; (note = case_next_note(item, &next)); print_markup(out, note))
        fputs("<br><span class=\"dim\">note:</span> ", out);
    fprintf(out, "</span><span class=\"dim\">%s, %.1f s</span></summary>\n<div>\n", item->gate,
            item->seconds);
    if (item->picture)
        print_picture(out, item->picture, room);
    print_block(out, item->details);
    print_field(out, "scene", item->scene);
    print_field(out, "stored in", item->stored);
    print_field(out, "files kept in", item->folder);
    for (size_t i = 0; i < item->command_count; i++) {
        print_field(out, item->commands[i].label, item->commands[i].line);
        print_block(out, item->commands[i].output);
    }
    fputs("</div>\n</details>\n", out);
}

static void print_header(FILE *out, const struct suite_report *report)
{
    const char *verdict = case_status_name(suite_status(report));
    char date[32];
    strftime(date, sizeof date, "%F %R UTC", gmtime_r(&(time_t){(time_t)report->started}, &(struct tm){0}));
    fprintf(out, "<title>%s: ", verdict);
    print_markup(out, report->path);
    fprintf(out, "</title>\n</head>\n<body>\n<h1><span class=\"status %s\">%s</span> ", verdict, verdict);
    print_markup(out, report->path);
    fprintf(out, "</h1>\n<div class=\"dim\">%zu case%s in %.1f s, %s, parity " PARITY_VERSION "</div>\n",
            report->count, report->count == 1 ? "" : "s", report->seconds, date);

    fputs("<div class=\"bar\">", out);
    for (enum case_status status = 0; status < CASE_STATUSES; status++)
        if (suite_count(report, status))
            fprintf(out, "<i class=\"%s\" style=\"flex: %zu\"></i>", case_status_name(status),
                    suite_count(report, status));
    fputs("</div>\n<nav>", out);
    for (enum case_status status = 0; status < CASE_STATUSES; status++) {
        const char *name = case_status_name(status);
        if (suite_count(report, status))
            fprintf(out, "<a class=\"%s\" href=\"#%s\">%zu %s</a>", name, name, suite_count(report, status),
                    name);
    }
    fputs("</nav>\n", out);
}

void suite_print_html(FILE *out, const struct suite_report *report)
{
    size_t room = LIMIT_REPORT_PICTURE_BYTES;
    fputs(head, out);
    print_header(out, report);
    for (enum case_status status = 0; status < CASE_STATUSES; status++) {
        fprintf(out, "<section id=\"%s\">\n", case_status_name(status));
        for (size_t i = 0; i < report->count; i++)
            if (report->cases[i]->status == status)
                print_case(out, report->cases[i], &room);
        fputs("</section>\n", out);
    }
    fputs("</body>\n</html>\n", out);
}
