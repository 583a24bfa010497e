#include "parity_tables.h"

#include <stdlib.h>

#include "client/lib/boundary.h"
#include "client/lib/json.h"
#include "proto/fields.h"
#include "proto/messages.h"

struct member {
    const char *name, *help;
    uint64_t offset;
    uint32_t is_option, notation;
};

/* Those that have no row, since they do not travel as they are. */
#define UNLISTED(member)                                                                                     \
    {                                                                                                        \
#member, .offset = offsetof(parity_question, member)                                                 \
    }
static const struct member unlisted[] = {UNLISTED(ref), UNLISTED(test), UNLISTED(mask), UNLISTED(layer_count),
                                         UNLISTED(expected_picture)};

struct tables {
    uint64_t question_bytes, result_bytes, status_bytes;
    uint32_t count;
    struct member members[COUNT_OF(unlisted) + QUESTION_FIELDS_MAX];
};

#define STRUCT struct member
static const struct field member_fields[] = {
    {ONE("name", FIELD_STRING, name)},
    {ONE("offset", FIELD_UNSIGNED, offset)},
    {ONE("notation", FIELD_NAME, notation), .names = notation_names, PRESENT_IF(is_option)},
    {ONE("help", FIELD_STRING, help), PRESENT_IF(is_option)},
    {NULL},
};
#undef STRUCT

#define STRUCT struct tables
static const struct field size_fields[] = {
    {ONE("question", FIELD_UNSIGNED, question_bytes)},
    {ONE("result", FIELD_UNSIGNED, result_bytes)},
    {ONE("status", FIELD_UNSIGNED, status_bytes)},
    {NULL},
};
static const struct field tables_fields[] = {
    {GROUP("sizes", size_fields)},
    {ARRAY("members", FIELD_MAP, members), COUNTED_BY(count), .fields = member_fields},
    {NULL},
};
#undef STRUCT

int parity_tables_json(char **json)
{
    struct tables tables = {sizeof(parity_question), sizeof(parity_result), sizeof(parity_status),
                            COUNT_OF(unlisted)};
    memcpy(tables.members, unlisted, sizeof unlisted);
    for (const struct field *field = question_fields; field->key; field++) {
        const struct question_option *option = field->option;
        if (option)
            tables.members[tables.count++] =
                (struct member){field->key, option->help, field->offset, true, option->notation};
        else if (field->offset < sizeof(parity_question))
            tables.members[tables.count++] = (struct member){field->key, .offset = field->offset};
    }
    return record_to_json((struct record){tables_fields, &tables}, json, thread_error());
}

int parity_result_json(const parity_result *result, char **json)
{
    struct error *err = thread_error();
    parity_result ours = {0};
    return sized_read(&ours, sizeof ours, result, SIZE_THROUGH(parity_result, warnings), err)
               ? err->code
               : record_to_json(result_record(&ours), json, err);
}

int parity_status_json(const parity_status *status, char **json)
{
    struct error *err = thread_error();
    parity_status ours = {0};
    return sized_read(&ours, sizeof ours, status, SIZE_THROUGH(parity_status, idle_seconds), err)
               ? err->code
               : record_to_json(status_record(&ours), json, err);
}

void parity_json_free(char *json)
{
    free(json);
}

int parity_question_init(parity_question *question)
{
    static const parity_question defaults = PARITY_QUESTION_INIT;
    struct error *err = thread_error();
    if (sized_check(question, SIZE_THROUGH(parity_question, mask_height), err))
        return err->code;
    sized_write(question, &defaults, sizeof defaults);
    return PARITY_OK;
}
