#include <stdlib.h>

#include "proto/messages.h"
#include "report/json.h"
#include "report/result.h"

static json_t *text_json(const msgpack_object *object)
{
    char *text = strndup(object->via.str.ptr, object->via.str.size);
    json_t *value = json_text(text);
    free(text);
    return value;
}

static json_t *object_json(const msgpack_object *object)
{
    json_t *value;
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(object->via.i64);
    case MSGPACK_OBJECT_FLOAT64:
        return json_number_or_null(object->via.f64);
    case MSGPACK_OBJECT_STR:
        return text_json(object);
    case MSGPACK_OBJECT_ARRAY:
        value = json_array();
        for (uint32_t i = 0; i < object->via.array.size; i++)
            json_array_append_new(value, object_json(&object->via.array.ptr[i]));
        return value;
    case MSGPACK_OBJECT_MAP:
        value = json_object();
        for (uint32_t i = 0; i < object->via.map.size; i++) {
            const msgpack_object_kv *entry = &object->via.map.ptr[i];
            char *key = strndup(entry->key.via.str.ptr, entry->key.via.str.size);
            json_object_set_new(value, key, object_json(&entry->val));
            free(key);
        }
        return value;
    default:
        return json_null();
    }
}

static json_t *record_json(struct record record)
{
    struct error ignored;
    msgpack_sbuffer packed = {0};
    struct object_pool pool = {0};
    msgpack_object map;
    json_t *value = NULL;
    if (codec_pack(&packed, &record, 1, &ignored) == PARITY_OK &&
        unpack_map(packed.data, packed.size, &pool, &map, &ignored) == PARITY_OK)
        value = object_json(&map);
    object_pool_finish(&pool);
    msgpack_sbuffer_destroy(&packed);
    return value;
}

json_t *result_json(const parity_result *result)
{
    return record_json(result_record(result));
}

json_t *status_json(const parity_status *status)
{
    return record_json(status_record(status));
}
