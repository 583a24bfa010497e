#include "client/ctl/check/selection.h"

#include <fnmatch.h>

#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/launch/words.h"

typedef bool (*reading)(const char *word, const struct suite_case *item);

static bool as_name(const char *word, const struct suite_case *item)
{
    return strcmp(word, item->name) == 0;
}

static bool as_folder(const char *word, const struct suite_case *item)
{
    size_t length = strlen(word);
    return strncmp(word, item->name, length) == 0 && item->name[length] == '/';
}

static bool as_pattern(const char *word, const struct suite_case *item)
{
    return fnmatch(word, item->name, FNM_LEADING_DIR) == 0;
}

/* Only the most literal reading that fits any case counts, or blessing cube[1] would bless cube1 too.
 * A section with scenes is the folder of its cases. */
static bool mark_word(const struct suite *suite, const char *word, bool *marks)
{
    static const reading readings[] = {as_name, as_folder, as_pattern};
    bool found = false;
    for (size_t way = 0; way < COUNT_OF(readings) && !found; way++)
        for (size_t i = 0; i < suite->count; i++)
            if (readings[way](word, &suite->cases[i]))
                found = marks[i] = true;
    return found;
}

/* A mistyped name must not turn into a run that checks nothing, or that blesses what was to be left alone. */
static int mark_words(const struct suite *suite, const char *const *words, size_t count, bool *marks,
                      struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!mark_word(suite, words[i], marks))
            return error_set(err, PARITY_EINVAL, "no case matches '%s'; --list shows them", words[i]);
    return PARITY_OK;
}

static const char *describe(const struct selection *selection, size_t kept, struct suite *suite)
{
    struct words words = {0};
    for (size_t i = 0; i < selection->wanted_count; i++)
        words_add(&words, &suite->arena, selection->wanted[i]);
    for (size_t i = 0; i < selection->excluded_count; i++)
        WORDS_ADD(&words, &suite->arena, "--exclude", selection->excluded[i]);
    if (selection->gate)
        WORDS_ADD(&words, &suite->arena, "--gate", selection->gate->name);
    return arena_format(&suite->arena, "%zu of the suite's %zu cases, chosen by %s", kept, suite->count,
                        words_quoted(words.items, &suite->arena));
}

int selection_apply(struct selection *selection, struct suite *suite, struct error *err)
{
    bool *wanted = arena_allocate(&suite->arena, suite->count * sizeof *wanted);
    bool *excluded = arena_allocate(&suite->arena, suite->count * sizeof *excluded);
    if (mark_words(suite, selection->wanted, selection->wanted_count, wanted, err) ||
        mark_words(suite, selection->excluded, selection->excluded_count, excluded, err))
        return err->code;
    size_t kept = 0;
    for (size_t i = 0; i < suite->count; i++)
        if ((wanted[i] || !selection->wanted_count) && !excluded[i] &&
            (!selection->gate || suite->cases[i].gate == selection->gate))
            suite->cases[kept++] = suite->cases[i];
    if (kept < suite->count)
        selection->description = describe(selection, kept, suite);
    suite->count = kept;
    return kept ? PARITY_OK : error_set(err, PARITY_EINVAL, "the filters leave no case; --list shows them");
}
