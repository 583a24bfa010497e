#include "client/ctl/judge.h"

#include <stdlib.h>
#include <strings.h>

#include "base/pages.h"
#include "client/ctl/map.h"
#include "client/ctl/question.h"
#include "report/answer.h"
#include "report/notes.h"
#include "report/result.h"

struct judgement {
    struct question_settings settings;
    struct side_settings sides;
    const char *map_path;
};

static int answer(struct query query, parity_result *result, struct error *err)
{
    size_t bytes = query_workspace_bytes(query.question, query.test->grid.width, query.test->grid.height);
    if (!(query.workspace = pages_allocate(bytes)))
        return error_no_memory(err);
    int code = query_run(&query, result, err);
    pages_free(query.workspace, bytes);
    return code;
}

int judge_here(struct query query, const char *map_path, parity_result *result, struct error *err)
{
    struct level blocks = query_blocks(query.question, query.test->grid.width, query.test->grid.height);
    if (map_path && !(query.z_map = malloc(3 * sizeof(float) * blocks.columns * blocks.rows)))
        return error_no_memory(err);
    int code = answer(query, result, err);
    if (!code && map_path)
        code = map_write(map_path, &query, result, err);
    free(query.z_map);
    return code;
}

enum exit_status judge_report(const struct ctl *ctl, const parity_question *question,
                              const parity_result *result)
{
    if (ctl->json) {
        ctl_print_json(ctl, result_json(result));
    } else {
        result_print(stdout, palette_for(stdout), result, question->ref, question->test, ctl->verbose);
        notes_print(stdout, ctl->notes);
        json_array_clear(ctl->notes);
    }
    return (enum exit_status)result->verdict;
}

static const char *unless_job(const struct ctl *ctl, const char *operand)
{
    parity_status status = {.size = sizeof status};
    bool answers = ctl->client && (ctl->err.code == PARITY_ENOJOB || ctl->err.code == PARITY_EINVAL);
    return answers && operand && parity_get_status(ctl->client, operand, &status) == PARITY_OK ? NULL
                                                                                               : operand;
}

static int ask_daemon(struct ctl *ctl, const parity_question *question, parity_result *result)
{
    if (!ctl_connect(ctl, NULL) && !library_error(parity_ask(ctl->client, question, result), &ctl->err))
        return PARITY_OK;
    operands_hint(unless_job(ctl, question->ref), unless_job(ctl, question->test), &ctl->err);
    return ctl->err.code;
}

static bool is_one_batch(const struct accumulator *side)
{
    return side && !is_picture(side) && side->weights.count == 1;
}

/* One picture is often meant as a finished one. */
static void hint_at_finished(const parity_question *question, const struct sides *sides, struct error *err)
{
    struct error cause = *err;
    bool of_ref = is_one_batch(sides->ref);
    const char *operand = of_ref ? question->ref : question->test;
    if (cause.code != PARITY_ETOOFEW || (!of_ref && !is_one_batch(sides->test)))
        return;
    if (operand_is_state(operand))
        error_format(err, cause.code,
                     "%s; if it was made from a converged picture, save that with --ref-samples N%s",
                     cause.message, of_ref ? "" : ", and give it as REF");
    else if (!of_ref && operand_is_files(operand))
        error_format(err, cause.code, "%s; if %s has no noise, say so with --exact%s", cause.message, operand,
                     question->ref ? "; if it is a converged picture, swap the two, so that it is REF" : "");
}

int judge_operands(struct ctl *ctl, const parity_question *question, const struct side_settings *settings,
                   const char *map_path, parity_result *result)
{
    struct sides sides;
    struct side_settings noting = *settings;
    noting.files.notes = ctl->notes;
    int code = sides_read(&sides, question, &noting, ctl, &ctl->err);
    if (!code) {
        code =
            judge_here((struct query){&sides.question, sides.ref, sides.test}, map_path, result, &ctl->err);
        if (code)
            hint_at_finished(question, &sides, &ctl->err);
    }
    sides_finish(&sides);
    return code;
}

struct cli_option map_option(const char **path)
{
    return (struct cli_option){"map", "OUT.png", option_text, (void *)path,
                               "draw both pictures, and maps of where they differ"};
}

int check_map_path(const char *map, const char *mask, struct error *err)
{
    const char *dot = map ? strrchr(map, '.') : NULL;
    if (map && (!dot || strcasecmp(dot, ".png") != 0 || (mask && strcmp(map, mask) == 0)))
        return error_set(err, PARITY_EINVAL, "--map needs a .png file of its own, unlike %s", map);
    return PARITY_OK;
}

enum exit_status judge_command(struct ctl *ctl)
{
    struct judgement judgement = {0};
    struct side_settings *sides = &judgement.sides;
    struct cli_option options[3 + BATCH_OPTIONS + REFERENCE_OPTIONS] = {
        map_option(&judgement.map_path),
        verbose_option(&ctl->verbose),
        exact_option(&sides->files),
    };
    reference_options(&sides->ref, batch_options(&sides->files, options + 3));
    question_settings_init(&judgement.settings);
    question_settings_allow_picture(&judgement.settings, &sides->expected_path);
    if (ctl_parse(ctl, judgement.settings.table, options))
        return EXIT_ERROR;

    const char *ref = ctl->operands.count > 1 ? ctl->operands.words[0] : NULL;
    const char *test = ctl->operands.words[ctl->operands.count - 1];
    const parity_question *question = &judgement.settings.question;
    parity_result result = {.size = sizeof result};
    bool here =
        judgement.map_path || sides->expected_path || operand_is_path(test) || (ref && operand_is_path(ref));
    bool failed = check_map_path(judgement.map_path, judgement.settings.mask_path, &ctl->err) ||
                  question_settings_complete(&judgement.settings, ref, test, &ctl->err) ||
                  (here ? judge_operands(ctl, question, sides, judgement.map_path, &result)
                        : sides_check(question, sides, &ctl->err) || ask_daemon(ctl, question, &result));
    question_settings_finish(&judgement.settings);
    return failed ? EXIT_ERROR : judge_report(ctl, question, &result);
}
