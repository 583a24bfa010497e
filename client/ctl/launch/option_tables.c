#include "client/ctl/launch/option_tables.h"

static size_t options_count(const struct cli_option *table)
{
    size_t count = 0;
    while (table[count].name)
        count++;
    return count;
}

const struct cli_option *options_join(struct arena *arena, const struct cli_option *const *tables)
{
    size_t room = 1, count = 0;
    for (size_t i = 0; tables[i]; i++)
        room += options_count(tables[i]);
    struct cli_option *joined = arena_allocate(arena, room * sizeof *joined);
    for (size_t i = 0; tables[i]; i++)
        for (const struct cli_option *option = tables[i]; option->name; option++)
            if (options_find(tables, option->name) == option)
                joined[count++] = *option;
    return joined;
}

struct noted_option {
    struct cli_option option;
    struct words *uses;
    struct arena *arena;
};

static int option_noted(const char *text, void *target, struct error *err)
{
    const struct noted_option *noted = target;
    words_add(noted->uses, noted->arena, arena_format(noted->arena, "--%s=%s", noted->option.name, text));
    return noted->option.parse(text, noted->option.target, err);
}

const struct cli_option *options_noted(struct arena *arena, const struct cli_option *table,
                                       struct words *uses)
{
    struct cli_option *copy = arena_copy(arena, table, (options_count(table) + 1) * sizeof *table);
    for (struct cli_option *option = copy; option->name; option++) {
        option->target =
            arena_copy(arena, &(struct noted_option){*option, uses, arena}, sizeof(struct noted_option));
        option->parse = option_noted;
    }
    return copy;
}
