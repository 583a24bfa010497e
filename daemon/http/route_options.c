/* The options that a verdict takes here, from which the page makes its controls. */
#include "daemon/http/arguments.h"
#include "report/json.h"

static json_t *methods_json(const struct question_option *option)
{
    json_t *names = json_array();
    for (uint32_t method = 0; method < NAMES_MAX && method_names[method]; method++)
        if (option_suits(option, method))
            json_array_append_new(names, json_string(method_names[method]));
    return names;
}

static json_t *default_json(const struct field *field)
{
    struct arguments usual;
    arguments_init(&usual);
    double number = question_default_number(field);
    return field->option->notation == NOTATION_METHOD ? json_string(method_names[usual.question.method])
           : number != 0                              ? json_real(number)
                                                      : json_null();
}

enum MHD_Result route_options(const struct exchange *exchange)
{
    static const char *const subjects[] = {[SUBJECT_PAIR] = "pair", [SUBJECT_FURNACE] = "furnace"};
    json_t *options = json_array();
    for (const struct field *field = question_fields; field->key; field++) {
        const struct question_option *option = field->option;
        /* A reply's blocks have one size. */
        if (!option || field->offset == offsetof(parity_question, block))
            continue;
        json_array_append_new(options,
                              json_pack("{ssssss?sssososs?}", "name", option->flag, "notation",
                                        notation_names[option->notation], "value", option->value, "help",
                                        option->help, "default", default_json(field), "methods",
                                        methods_json(option), "only_for", subjects[option->subject]));
    }
    return reply_json(exchange, MHD_HTTP_OK, json_pack("{so}", "options", options));
}
