#include "client/ctl/check/rerun.h"

#include <ctype.h>
#include <string.h>

#include "client/ctl/check/gate.h"
#include "client/ctl/launch/words.h"
#include "report/escape.h"

/* No report can show a control character or a stray byte, so printf makes those. A shell drops the newlines
 * at the end of its output. */
static const char *pasteable(const char *word, struct arena *arena)
{
    if (is_printable(word))
        return word_quoted(word, arena);
    size_t length = strlen(word);
    while (length > 0 && word[length - 1] == '\n')
        length--;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    fputs("\"$(printf '", out);
    for (const unsigned char *c = (const unsigned char *)word; c < (const unsigned char *)word + length; c++)
        fprintf(out, isalnum(*c) || strchr("/._ ", *c) ? "%c" : "\\%03o", *c);
    fprintf(out, "')\"%s", word[length] ? word_quoted(word + length, arena) : "");
    return draft_end(&draft, arena);
}

static const char *command_with(const struct invocation *invocation, struct case_run *run, const char *flags)
{
    struct arena *arena = &run->arena;
    const char *name = run->item->name;
    return arena_format(arena, "%s check %s%s%s %s%s", pasteable(invocation->program, arena),
                        pasteable(invocation->suite, arena), flags,
                        invocation->timeout > 0 ? arena_format(arena, " --timeout %g", invocation->timeout)
                                                : "",
                        name[0] == '-' ? "-- " : "", pasteable(name, arena));
}

void rerun_describe(const struct invocation *invocation, struct case_run *run)
{
    const struct suite_case *item = run->item;
    enum case_status status = run->report.status;
    bool reseeded = invocation->seed && item->gate->needs_daemon;
    run->report.rerun =
        command_with(invocation, run,
                     arena_format(&run->arena, "%s%s%s", run->strict ? " --strict" : "",
                                  reseeded ? " --seed " : "", reseeded ? invocation->seed : ""));
    /* Without --seed, since what is stored must suit the suite's own. */
    if (item->stored && !item->read_only && !item->skip && status != CASE_PASS && status != CASE_UPDATED)
        run->report.accept = command_with(invocation, run, " --update");
}
