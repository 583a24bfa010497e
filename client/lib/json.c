#include "client/lib/json.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void print_text(FILE *out, msgpack_object_str text)
{
    fputc('"', out);
    for (uint32_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            fprintf(out, "\\u%04x", byte);
        else
            fputc(byte, out);
    }
    fputc('"', out);
}

static void print_value(FILE *out, const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        fputs(value->via.boolean ? "true" : "false", out);
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        fprintf(out, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        fprintf(out, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT64:
        if (isinf(value->via.f64))
            fputs(value->via.f64 > 0 ? "1e999" : "-1e999", out);
        else
            fprintf(out, "%.16e", value->via.f64); /* exact, and never taken for an integer */
        break;
    case MSGPACK_OBJECT_STR:
        print_text(out, value->via.str);
        break;
    case MSGPACK_OBJECT_ARRAY:
        fputc('[', out);
        for (uint32_t i = 0; i < value->via.array.size; i++) {
            fputs(i ? "," : "", out);
            print_value(out, &value->via.array.ptr[i]);
        }
        fputc(']', out);
        break;
    case MSGPACK_OBJECT_MAP:
        fputc('{', out);
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            fputs(i ? "," : "", out);
            print_value(out, &value->via.map.ptr[i].key);
            fputc(':', out);
            print_value(out, &value->via.map.ptr[i].val);
        }
        fputc('}', out);
        break;
    default:
        fputs("null", out);
    }
}

/* In the C locale, since the host's may have a decimal comma. */
static bool print_to_memory(const msgpack_object *value, char **json)
{
    size_t length;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    FILE *out = open_memstream(json, &length);
    locale_t hosts = uselocale(plain);
    if (out)
        print_value(out, value);
    uselocale(hosts);
    freelocale(plain);
    bool whole = out && !ferror(out);
    return out && fclose(out) == 0 && whole;
}

int record_to_json(struct record record, char **json, struct error *err)
{
    if (!json)
        return error_set(err, PARITY_EINVAL, "the place for the JSON is NULL");
    *json = NULL;
    msgpack_sbuffer packed = {0};
    struct object_pool pool = {0};
    msgpack_object map;
    bool printed = codec_pack(&packed, &record, 1, err) == PARITY_OK &&
                   unpack_map(packed.data, packed.size, &pool, &map, err) == PARITY_OK &&
                   print_to_memory(&map, json);
    object_pool_finish(&pool);
    msgpack_sbuffer_destroy(&packed);
    if (printed)
        return PARITY_OK;
    free(*json);
    *json = NULL;
    return error_no_memory(err);
}
