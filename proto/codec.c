#include "proto/codec.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/util.h"

static const uint32_t *count_in(const struct field *field, const void *object)
{
    return (const uint32_t *)((const char *)object + field->count_offset);
}

static size_t item_count(const struct field *field, const void *object)
{
    if (field->shape == SHAPE_COUNTED || field->shape == SHAPE_LIST)
        return MIN(*count_in(field, object), field->capacity);
    return field->shape == SHAPE_FIXED ? field->capacity : 1;
}

static char *item_in(const struct field *field, const void *object, size_t i)
{
    char *member = (char *)object + field->offset;
    return (field->shape == SHAPE_LIST ? *(char **)member : member) + i * field->size;
}

static bool is_known(const struct field *field, const void *object)
{
    const void *value = item_in(field, object, 0);
    return field->type == FIELD_REAL ? !isnan(*(const double *)value) : *(const char *)value != '\0';
}

static bool is_written(const struct field *field, const struct record *record)
{
    return (!field->variants || (field->variants & record->variant)) &&
           (!field->if_known || is_known(field, record->object)) &&
           (field->shape != SHAPE_OPTIONAL || *count_in(field, record->object));
}

static int pack_text(msgpack_packer *packer, const char *text, size_t length)
{
    return msgpack_pack_str(packer, length) || msgpack_pack_str_body(packer, text, length);
}

static int pack_map(msgpack_packer *packer, const struct record *records, size_t count);

static int pack_value(msgpack_packer *packer, const struct field *field, const void *value, unsigned variant)
{
    bool wide = field->size == 8;
    switch (field->type) {
    case FIELD_UNSIGNED:
        return msgpack_pack_uint64(packer, wide ? *(const uint64_t *)value : *(const uint32_t *)value);
    case FIELD_SIGNED:
        return msgpack_pack_int64(packer, wide ? *(const int64_t *)value : *(const int32_t *)value);
    case FIELD_REAL: {
        double real = wide ? *(const double *)value : *(const float *)value;
        return isnan(real) ? msgpack_pack_nil(packer) : msgpack_pack_double(packer, real);
    }
    case FIELD_FLAG:
        return *(const uint32_t *)value ? msgpack_pack_true(packer) : msgpack_pack_false(packer);
    case FIELD_TEXT:
        return pack_text(packer, value, strnlen(value, field->size));
    case FIELD_STRING:
        return pack_text(packer, *(const char *const *)value, strlen(*(const char *const *)value));
    case FIELD_NAME: {
        uint32_t index = *(const uint32_t *)value;
        const char *name = index < NAMES_MAX && field->names[index] ? field->names[index] : "unknown";
        return pack_text(packer, name, strlen(name));
    }
    default:
        return pack_map(packer, &(struct record){field->fields, value, variant}, 1);
    }
}

static int pack_item(msgpack_packer *packer, const struct field *field, const struct record *record, size_t i)
{
    const void *item = item_in(field, record->object, i);
    if (!field->beside)
        return pack_value(packer, field, item, record->variant);
    struct record parts[] = {
        {field->fields, item, record->variant},
        {field->beside, (const char *)record->object + i * field->beside->size, record->variant}};
    return pack_map(packer, parts, COUNT_OF(parts));
}

static int pack_field(msgpack_packer *packer, const struct field *field, const struct record *record)
{
    size_t count = item_count(field, record->object);
    int failed = pack_text(packer, field->key, strlen(field->key));
    if (field->capacity)
        failed |= msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        failed |= pack_item(packer, field, record, i);
    return failed;
}

static int pack_map(msgpack_packer *packer, const struct record *records, size_t count)
{
    size_t keys = 0;
    for (size_t i = 0; i < count; i++)
        for (const struct field *field = records[i].fields; field && field->key; field++)
            keys += is_written(field, &records[i]);
    int failed = msgpack_pack_map(packer, keys);
    for (size_t i = 0; i < count; i++)
        for (const struct field *field = records[i].fields; field && field->key; field++)
            failed |= is_written(field, &records[i]) && pack_field(packer, field, &records[i]);
    return failed;
}

int codec_pack(msgpack_sbuffer *out, const struct record *records, size_t count, struct error *err)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, msgpack_sbuffer_write);
    return pack_map(&packer, records, count) ? error_no_memory(err) : PARITY_OK;
}

int codec_pack_frame(msgpack_sbuffer *out, const struct record *records, size_t count, uint64_t payload_bytes,
                     struct error *err)
{
    struct frame_prefix prefix = {.payload_bytes = payload_bytes};
    msgpack_sbuffer_clear(out);
    if (msgpack_sbuffer_write(out, (const char *)&prefix, sizeof prefix) ||
        codec_pack(out, records, count, err))
        return error_no_memory(err);
    memcpy(prefix.magic, FRAME_MAGIC, sizeof prefix.magic);
    prefix.map_bytes = (uint32_t)(out->size - sizeof prefix);
    memcpy(out->data, &prefix, sizeof prefix);
    return PARITY_OK;
}

static bool is_text(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, object->via.str.size) == 0;
}

static int must_be(const struct field *field, const char *what, struct error *err)
{
    return error_set(err, PARITY_EPROTOCOL, "'%s' must be %s", field->key, what);
}

static int unpack_integer(const msgpack_object *object, const struct field *field, void *value,
                          struct error *err)
{
    bool wide = field->size == 8, is_signed = field->type == FIELD_SIGNED;
    uint64_t most = (wide ? UINT64_MAX : UINT32_MAX) >> is_signed;
    if (!(object->type == MSGPACK_OBJECT_POSITIVE_INTEGER && object->via.u64 <= most) &&
        !(object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER && is_signed && object->via.i64 >= -(int64_t)most))
        return must_be(field, is_signed ? "an integer in range" : "an integer of 0 or more, in range", err);
    memcpy(value, &object->via.u64, field->size); /* the low bytes: hosts are little-endian */
    return PARITY_OK;
}

static int unpack_real(const msgpack_object *object, const struct field *field, void *value,
                       struct error *err)
{
    double real = NAN;
    if (object->type == MSGPACK_OBJECT_FLOAT32 || object->type == MSGPACK_OBJECT_FLOAT64)
        real = object->via.f64;
    else if (object->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        real = (double)object->via.u64;
    else if (object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        real = (double)object->via.i64;
    else if (object->type != MSGPACK_OBJECT_NIL)
        return must_be(field, "a number", err);
    if (field->size == sizeof(double))
        *(double *)value = real;
    else if (fabs(real) <= FLT_MAX)
        *(float *)value = (float)real;
    else
        return must_be(field, "finite", err);
    return PARITY_OK;
}

static int unpack_text(const msgpack_object *object, const struct field *field, void *text, struct error *err)
{
    const msgpack_object_str *string = &object->via.str;
    if (object->type != MSGPACK_OBJECT_STR || memchr(string->ptr, '\0', string->size))
        return must_be(field, "a string without NUL", err);
    if (field->type == FIELD_STRING)
        return (*(char **)text = strndup(string->ptr, string->size)) ? PARITY_OK : error_no_memory(err);
    if (string->size >= field->size)
        return error_set(err, PARITY_EINVAL, "'%s' is too long, at %u bytes", field->key, string->size);
    memcpy(text, string->ptr, string->size);
    ((char *)text)[string->size] = '\0';
    return PARITY_OK;
}

static int unpack_name(const msgpack_object *object, const struct field *field, uint32_t *index,
                       struct error *err)
{
    for (*index = 0; *index < NAMES_MAX; ++*index)
        if (field->names[*index] && is_text(object, field->names[*index]))
            return PARITY_OK;
    *index = 0;
    must_be(field, "one of:", err);
    for (size_t i = 0, used; i < NAMES_MAX; i++) {
        used = strlen(err->message);
        if (field->names[i])
            snprintf(err->message + used, sizeof err->message - used, " %s", field->names[i]);
    }
    return PARITY_EPROTOCOL;
}

static int unpack_value(const msgpack_object *object, const struct field *field, void *value,
                        struct error *err)
{
    switch (field->type) {
    case FIELD_UNSIGNED:
    case FIELD_SIGNED:
        return unpack_integer(object, field, value, err);
    case FIELD_REAL:
        return unpack_real(object, field, value, err);
    case FIELD_FLAG:
        if (object->type != MSGPACK_OBJECT_BOOLEAN)
            return must_be(field, "true or false", err);
        *(uint32_t *)value = object->via.boolean;
        return PARITY_OK;
    case FIELD_TEXT:
    case FIELD_STRING:
        return unpack_text(object, field, value, err);
    case FIELD_NAME:
        return unpack_name(object, field, value, err);
    default:
        return object->type == MSGPACK_OBJECT_MAP ? codec_unpack(object, field->fields, value, err)
                                                  : must_be(field, "a map", err);
    }
}

static int unpack_beside(const msgpack_object *map, const struct field *beside, char *into, struct error *err)
{
    *(double *)(into + beside->offset) = NAN;
    return codec_unpack(map, beside, into, err);
}

static int allocate_list(const struct field *field, uint32_t count, void *into, struct error *err)
{
    void **list = (void **)((char *)into + field->offset);
    if (count > field->capacity)
        return error_set(err, PARITY_ELIMIT, "'%s' has %u items, and the limit is %zu", field->key, count,
                         field->capacity);
    return count == 0 || (*list = calloc(count, field->size)) ? PARITY_OK : error_no_memory(err);
}

static int unpack_field(const msgpack_object *object, const struct field *field, void *into,
                        struct error *err)
{
    const msgpack_object *items = object;
    uint32_t count = 1;
    if (object->type == MSGPACK_OBJECT_NIL && (field->type != FIELD_REAL || field->capacity))
        return PARITY_OK;
    if (field->capacity) {
        if (object->type != MSGPACK_OBJECT_ARRAY ||
            (field->shape == SHAPE_FIXED && object->via.array.size != field->capacity))
            return must_be(field, "an array of the right length", err);
        if (field->shape == SHAPE_LIST && allocate_list(field, object->via.array.size, into, err))
            return err->code;
        items = object->via.array.ptr;
        /* A later release may send more than this one has room for. */
        count = (uint32_t)MIN(object->via.array.size, field->capacity);
    }
    if (field->shape != SHAPE_SINGLE && field->shape != SHAPE_FIXED)
        *(uint32_t *)((char *)into + field->count_offset) = count;
    for (uint32_t i = 0; i < count; i++)
        if (unpack_value(&items[i], field, item_in(field, into, i), err) ||
            (field->beside &&
             unpack_beside(&items[i], field->beside, (char *)into + i * field->beside->size, err)))
            return err->code;
    return PARITY_OK;
}

/* Keys mostly come in their table's order, so the search starts at `likely` and wraps round. */
static const struct field *find_field(const struct field *fields, const struct field *likely,
                                      const msgpack_object *key)
{
    for (const struct field *field = likely; field->key; field++)
        if (is_text(key, field->key))
            return field;
    for (const struct field *field = fields; field < likely; field++)
        if (is_text(key, field->key))
            return field;
    return NULL;
}

int codec_unpack(const msgpack_object *map, const struct field *fields, void *object, struct error *err)
{
    const struct field *likely = fields;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[i];
        const struct field *field = find_field(fields, likely, &entry->key);
        if (!field)
            continue;
        likely = field + 1;
        uint64_t bit = UINT64_C(1) << (field - fields);
        if (seen & bit)
            return must_be(field, "given once", err);
        seen |= bit;
        if (unpack_field(&entry->val, field, object, err))
            return err->code;
    }
    return PARITY_OK;
}

void codec_release(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->key; field++) {
        for (size_t i = 0; field->type == FIELD_MAP && i < item_count(field, object); i++)
            codec_release(field->fields, item_in(field, object, i));
        for (size_t i = 0; field->type == FIELD_STRING && i < item_count(field, object); i++)
            free(*(char **)item_in(field, object, i));
        if (field->shape == SHAPE_LIST) {
            void **list = (void **)((char *)object + field->offset);
            free(*list);
            *list = NULL;
            *(uint32_t *)((char *)object + field->count_offset) = 0;
        }
    }
}

void codec_blank(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->key; field++) {
        size_t count = field->shape == SHAPE_LIST ? 0 : MAX(field->capacity, 1);
        for (size_t i = 0; i < count; i++) {
            void *item = item_in(field, object, i);
            if (field->type == FIELD_MAP)
                codec_blank(field->fields, item);
            else if (field->type == FIELD_SIGNED)
                memset(item, 0xff, field->size);
            else if (field->type == FIELD_REAL)
                memcpy(item, field->size == sizeof(double) ? (void *)&(double){NAN} : &(float){NAN},
                       field->size);
        }
    }
}

bool field_differs(const struct field *field, const void *object, const void *defaults)
{
    size_t count = item_count(field, object);
    if (count != item_count(field, defaults))
        return true;
    if (field->type == FIELD_TEXT && !field->capacity)
        return strcmp(item_in(field, object, 0), item_in(field, defaults, 0)) != 0;
    if (field->type == FIELD_REAL && !field->capacity && field->size == sizeof(double)) {
        double ours = *(double *)item_in(field, object, 0), theirs = *(double *)item_in(field, defaults, 0);
        return isnan(ours) ? !isnan(theirs) : ours != theirs;
    }
    return count && memcmp(item_in(field, object, 0), item_in(field, defaults, 0), count * field->size) != 0;
}

const char *codec_newer_key(struct record record, const void *defaults, uint32_t version)
{
    for (const struct field *field = record.fields; field->key; field++) {
        bool newer = MAX(field->since, 1) > version;
        if (!is_written(field, &record))
            continue;
        if (field->type == FIELD_MAP && !field->capacity) {
            /* All that a newer map holds is newer too. */
            struct record inner = {field->fields, item_in(field, record.object, 0), record.variant};
            const char *key = codec_newer_key(inner, item_in(field, defaults, 0), newer ? 0 : version);
            if (key)
                return newer ? field->key : key;
        } else if (newer && field_differs(field, record.object, defaults)) {
            return field->key;
        } else if (field->names_since) {
            uint32_t index = *(const uint32_t *)item_in(field, record.object, 0);
            if (index < NAMES_MAX && field->names_since[index] > version)
                return field->names[index];
        }
    }
    return NULL;
}
