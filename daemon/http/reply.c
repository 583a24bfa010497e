#include <stdlib.h>

#include "daemon/http/routes.h"
#include "report/json.h"

static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

const char *http_argument(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *http_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

struct MHD_Response *reply_prepare(struct MHD_Response *response, const char *content_type)
{
    if (!response)
        return NULL;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    return response;
}

enum MHD_Result reply_send(const struct exchange *exchange, unsigned status, struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result reply_json(const struct exchange *exchange, unsigned status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY) : NULL;
    free(text);
    return reply_send(exchange, status, reply_prepare(response, "application/json"));
}

enum MHD_Result reply_refusal(const struct exchange *exchange, unsigned status, const char *name,
                              const char *message)
{
    return reply_json(exchange, status, json_pack("{ssso}", "error", name, "message", json_text(message)));
}

enum MHD_Result reply_error(const struct exchange *exchange, const struct error *err)
{
    static const unsigned statuses[] = {
        [PARITY_EINVAL] = MHD_HTTP_BAD_REQUEST,         [PARITY_ENOJOB] = MHD_HTTP_NOT_FOUND,
        [PARITY_EMISMATCH] = MHD_HTTP_CONFLICT,         [PARITY_ETOOFEW] = MHD_HTTP_CONFLICT,
        [PARITY_ENOMEM] = MHD_HTTP_SERVICE_UNAVAILABLE,
    };
    unsigned status = (size_t)err->code < COUNT_OF(statuses) ? statuses[err->code] : 0;
    return reply_refusal(exchange, status ? status : MHD_HTTP_INTERNAL_SERVER_ERROR, error_name(err->code),
                         err->message);
}
