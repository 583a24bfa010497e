#include "client/ctl/check/case_keys.h"

#include <strings.h>

#include "base/util.h"
#include "cli/question_flags.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/launch/seeds.h"
#include "client/ctl/launch/shell_script.h"

#define DEFAULT_TIMEOUT 600
#define KEY_BYTES 40

static const struct gate *const gates[] = {&gate_golden, &gate_compare, &gate_furnace, &gate_instructions};

int option_gate(const char *text, void *target, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        if (strcasecmp(text, gates[i]->name) == 0) {
            *(const struct gate **)target = gates[i];
            return PARITY_OK;
        }
    }
    return error_set(err, PARITY_EINVAL, "expected golden, compare, furnace or instructions, not '%s'", text);
}

/* An empty value takes back what [defaults] or the scene's section said. */
static int option_reason(const char *text, void *target, struct error *err)
{
    bool skip = text[0] != '\0';
    option_bool(text, &skip, err);
    *(const char **)target = skip ? text : NULL;
    return PARITY_OK;
}

static const struct cli_option *begin_case(struct suite_case *item, const struct gate *gate,
                                           struct arena *arena)
{
    const struct cli_option common[] = {
        {"gate", "", option_gate, &item->gate},
        {"command", "", option_text, &item->command},
        {"scenes", "", option_text, arena_allocate(arena, sizeof(const char *))},
        {"timeout", "", option_positive, &item->timeout},
        {"warmup", "", option_u32, &item->warmup},
        {"seed", "", option_test_seed, &item->seed},
        {"skip", "", option_reason, &item->skip},
        {NULL},
    };
    item->timeout = DEFAULT_TIMEOUT;
    item->seed = 1;
    return OPTIONS_JOIN(arena, common, gate->begin(item, arena));
}

/* Levenshtein's. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[KEY_BYTES + 1], length = strnlen(b, KEY_BYTES);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = MIN(diagonal + (a[i] != b[j - 1]), MIN(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

struct nearest_key {
    const char *name;
    const struct gate *gate;
    size_t distance;
};

static struct nearest_key nearest_key(const char *key)
{
    struct nearest_key nearest = {.distance = SIZE_MAX};
    struct arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        struct suite_case unused = {0};
        for (const struct cli_option *option = begin_case(&unused, gates[i], &scratch); option->name;
             option++)
            if (edit_distance(key, option->name) < nearest.distance)
                nearest = (struct nearest_key){option->name, gates[i], edit_distance(key, option->name)};
    }
    arena_finish(&scratch);
    return nearest;
}

/* [defaults] serves every gate, so there a key of another gate is no mistake. */
static int judge_foreign_key(const char *key, enum rank rank, const struct gate *gate, struct error *err)
{
    struct nearest_key nearest = nearest_key(key);
    if (nearest.distance > 2)
        return error_set(err, PARITY_EINVAL, "unknown key '%s'; 'parityctl check --help' lists them", key);
    if (nearest.distance > 0)
        return error_set(err, PARITY_EINVAL, "unknown key '%s'; did you mean '%s'?", key, nearest.name);
    if (rank == RANK_DEFAULTS)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL, "'%s' is a key of the %s gate, and this case's gate is %s", key,
                     nearest.gate->name, gate->name);
}

static const struct ini_setting *winning(const struct ini_section *const sections[RANKS], const char *key)
{
    const struct ini_setting *setting = NULL;
    for (int rank = RANKS - 1; rank >= 0 && !setting; rank--)
        setting = ini_find(sections[rank], key);
    return setting;
}

static int apply_setting(struct suite_case *item, const struct cli_option *option, const char *value,
                         struct arena *arena, struct error *err)
{
    bool is_path = option->value && (strstr(option->value, "PATH") || strstr(option->value, "FILE"));
    if (!value[0] && option->parse != option_reason)
        return error_set(err, PARITY_EINVAL, "it has no value");
    struct placeholders names = case_names(item);
    if (is_path && placeholders_fill(&names, value, arena, &value, err))
        return err->code;
    if (strstr(option->name, "command")) {
        struct placeholders known = case_placeholders(item, arena);
        if (shell_script(&known, value, arena, &(const char *){NULL}, err))
            return err->code;
    }
    return option->parse(value, option->target, err);
}

/* The golden gate got these keys after the first release, whose suites meant them for the other gates. */
static bool is_default_of_others(const struct suite_case *item, const char *key, enum rank rank)
{
    return rank == RANK_DEFAULTS && item->gate == &gate_golden && item->beside_batches &&
           (strcmp(key, "mask") == 0 || strcmp(key, "region") == 0);
}

static int apply_sections(struct suite_case *item, const struct ini_section *const sections[RANKS],
                          struct arena *arena, int *line, struct error *err)
{
    const struct cli_option *const tables[] = {begin_case(item, item->gate, arena), NULL};
    for (enum rank rank = 0; rank < RANKS; rank++) {
        const struct ini_setting *setting = sections[rank] ? sections[rank]->settings : NULL;
        for (; setting; setting = setting->next) {
            const struct cli_option *option = options_find(tables, setting->key);
            *line = setting->line;
            if (!option && judge_foreign_key(setting->key, rank, item->gate, err))
                return err->code;
            if (rank != RANK_SECTION && strcmp(setting->key, "scenes") == 0)
                return error_set(err, PARITY_EINVAL, "'scenes' belongs in a section of its own");
            const struct ini_setting *first = ini_find(sections[rank], setting->key);
            if (!option || first != winning(sections, setting->key) ||
                is_default_of_others(item, setting->key, rank))
                continue;
            if (setting != first && option->parse != option_layer)
                return error_set(err, PARITY_EINVAL, "'%s' is already on line %d, and the %s gate takes one",
                                 setting->key, first->line, item->gate->name);
            if (apply_setting(item, option, setting->value, arena, err))
                return error_prefix(err, "%s", setting->key);
        }
    }
    return PARITY_OK;
}

/* The likeliest reason is that the key is there, misspelt. */
static int refuse_missing_gate(const struct suite_case *item, const struct ini_section *const sections[RANKS],
                               int *line, struct error *err)
{
    for (enum rank rank = 0; rank < RANKS; rank++) {
        const struct ini_setting *setting = sections[rank] ? sections[rank]->settings : NULL;
        for (; setting; setting = setting->next) {
            *line = setting->line;
            if (judge_foreign_key(setting->key, RANK_DEFAULTS, NULL, err))
                return err->code;
        }
    }
    *line = item->line;
    return error_set(err, PARITY_EINVAL,
                     "[%s] has no gate; add 'gate = golden', compare, furnace or instructions",
                     item->section);
}

int case_apply_keys(struct suite_case *item, const struct ini_section *const sections[RANKS],
                    struct arena *arena, int *line, struct error *err)
{
    const struct ini_setting *gate = winning(sections, "gate");
    if (!gate)
        return refuse_missing_gate(item, sections, line, err);
    *line = gate->line;
    if (option_gate(gate->value, &item->gate, err))
        return error_prefix(err, "gate");
    if (apply_sections(item, sections, arena, line, err))
        return err->code;
    *line = item->line;
    if (!item->command)
        return error_set(err, PARITY_EINVAL, "[%s] has no command; add 'command = ...'", item->section);
    return item->gate->settle(item, arena, err) ? error_prefix(err, "[%s]", item->name) : PARITY_OK;
}
