#include "client/ctl/judge.h"

#include <stdlib.h>
#include <strings.h>

#include "base/pages.h"
#include "client/ctl/map.h"
#include "client/ctl/operand.h"
#include "client/ctl/question.h"
#include "report/answer.h"
#include "report/notes.h"
#include "report/result.h"

struct judgement {
    struct question_settings settings;
    struct file_settings files;
    uint64_t ref_samples;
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
        result_print(stdout, palette_for(stdout), result, question->ref, question->test);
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

static int ask_here(struct ctl *ctl, const struct judgement *judgement, parity_result *result)
{
    const parity_question *question = &judgement->settings.question;
    struct accumulator *ref = NULL, *test = NULL;
    struct file_settings test_files = judgement->files;
    struct model model = {0};
    test_files.paired = question->paired;
    test_files.model = &model;
    struct file_settings ref_files = test_files;
    ref_files.samples = judgement->ref_samples;

    bool failed = (question->ref && operand_read(ctl, question->ref, &ref_files, &ref)) ||
                  operand_read(ctl, question->test, &test_files, &test);
    struct query query = {question, ref, test};
    if (!failed)
        failed = judge_here(query, judgement->map_path, result, &ctl->err);
    accumulator_destroy(ref);
    accumulator_destroy(test);
    return failed ? ctl->err.code : PARITY_OK;
}

static bool takes_files(const char *operand)
{
    return operand && operand_is_path(operand) && !operand_is_state(operand);
}

static int check_options(const struct judgement *judgement, const char *ref, const char *test,
                         struct error *err)
{
    const struct file_settings *files = &judgement->files;
    const char *map = judgement->map_path, *mask = judgement->settings.mask_path,
               *dot = map ? strrchr(map, '.') : NULL;
    if (map && (!dot || strcasecmp(dot, ".png") != 0 || (mask && strcmp(map, mask) == 0)))
        return error_set(err, PARITY_EINVAL, "--map needs a .png file of its own, unlike %s", map);
    bool reads_files =
        files->spp || files->samples || files->layer || files->warmup || judgement->ref_samples;
    if (reads_files && !takes_files(ref) && !takes_files(test))
        return error_set(
            err, PARITY_EINVAL,
            "--spp, --samples, --layer and --warmup are for reading folders; for a job, give them to push");
    return PARITY_OK;
}

enum exit_status judge_command(struct ctl *ctl)
{
    struct judgement judgement = {0};
    struct cli_option options[2 + FILE_OPTIONS] = {
        {"map", "OUT.png", option_text, &judgement.map_path, "draw both pictures and a heat map of z"},
        {"ref-samples", "N", option_count, &judgement.ref_samples, "--samples, for the reference"},
    };
    file_options(&judgement.files, options + 2);
    question_settings_init(&judgement.settings);
    if (ctl_parse(ctl, judgement.settings.table, options))
        return EXIT_ERROR;

    const char *ref = ctl->operands.count > 1 ? ctl->operands.words[0] : NULL;
    const char *test = ctl->operands.words[ctl->operands.count - 1];
    const parity_question *question = &judgement.settings.question;
    judgement.files.layer = question->layer_count ? question->layers[0] : NULL;
    parity_result result = {.size = sizeof result};
    bool here = judgement.map_path || operand_is_path(test) || (ref && operand_is_path(ref));
    bool failed = check_options(&judgement, ref, test, &ctl->err) ||
                  question_settings_complete(&judgement.settings, ref, test, &ctl->err) ||
                  (here ? ask_here(ctl, &judgement, &result) : ask_daemon(ctl, question, &result));
    question_settings_finish(&judgement.settings);
    return failed ? EXIT_ERROR : judge_report(ctl, question, &result);
}
