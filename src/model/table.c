/* table.c: encoding a schema, and finding its families.
 *
 * A table is the format version, id, creation time, granularity, owner, attributes, typed schema
 * and families. A family is its name, id, aggregator, rule and attributes. Numbers are varints. */
#include "model/table.h"

enum {
    TABLE_FORMAT_VERSION = 1
};

bool table_check_untyped(const struct table *table, struct status *status)
{
    return table->typed_schema.size == 0 ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "Table %s can be changed only through the Tablestore API",
                bytes_quote(table->name).text);
}

static int compare_families(const void *left, const void *right)
{
    return bytes_compare(((const struct family *)left)->name, ((const struct family *)right)->name);
}

const struct family *table_find_family(const struct table *table, struct bytes name)
{
    struct family wanted = {.name = name};
    return bsearch(&wanted, table->families, table->family_count, sizeof wanted, compare_families);
}

const struct family *table_find_family_by_key(const struct table *table, struct bytes key)
{
    if (key.size == 0) {
        return NULL;
    }
    struct bytes name = bytes_of(key.data, strnlen((const char *)key.data, key.size));
    const struct family *family = table_find_family(table, name);
    return family != NULL && bytes_equal(family->key, key) ? family : NULL;
}

static void encode_family(const struct family *family, struct buffer *output)
{
    buffer_put_bytes(output, family->name);
    buffer_put_varint(output, family->id);
    buffer_put_varint(output, family->aggregator);
    gc_rule_encode(&family->gc_rule, output);
    buffer_put_bytes(output, family->attributes);
}

void table_encode(const struct table *table, struct buffer *output)
{
    buffer_put_varint(output, TABLE_FORMAT_VERSION);
    buffer_put_varint(output, table->id);
    buffer_put_varint(output, (uint64_t)table->create_time);
    buffer_put_varint(output, (uint64_t)table->granularity_micros);
    buffer_put_varint(output, table->owner_cluster_id);
    buffer_put_bytes(output, table->attributes);
    buffer_put_bytes(output, table->typed_schema);
    buffer_put_varint(output, table->family_count);
    for (size_t index = 0; index < table->family_count; index++) {
        encode_family(&table->families[index], output);
    }
}

/* Keys sort as names do, because the NUL is below every byte of a name. */
static struct bytes make_family_key(struct bytes name, uint32_t id, struct arena *arena)
{
    struct buffer key = {0};
    buffer_append(&key, name);
    buffer_put_byte(&key, '\0');
    buffer_put_varint(&key, id);
    return arena_keep(arena, &key);
}

static void decode_family(struct reader *reader, struct arena *arena, struct family *family)
{
    struct bytes name = reader_bytes(reader);
    if (name.size == 0 || memchr(name.data, '\0', name.size) != NULL) {
        reader_fail(reader);
    }
    family->id = (uint32_t)reader_bounded(reader, UINT32_MAX);
    family->aggregator = (enum aggregator)reader_bounded(reader, AGGREGATOR_LAST);
    family->gc_rule = gc_rule_decode(reader, arena);
    family->attributes = arena_copy(arena, reader_bytes(reader));
    family->key = make_family_key(name, family->id, arena);
    family->name = bytes_of(family->key.data, name.size);
}

static void decode_families(struct reader *reader, struct arena *arena, struct table *table)
{
    size_t count = reader_count(reader);
    struct family *families = ARENA_ARRAY(arena, struct family, count);
    for (size_t index = 0; index < count && !reader->failed; index++) {
        decode_family(reader, arena, &families[index]);
    }
    qsort(families, count, sizeof *families, compare_families);
    for (size_t index = 1; index < count; index++) {
        if (bytes_equal(families[index - 1].name, families[index].name)) {
            reader_fail(reader);
        }
    }
    table->families = families;
    table->family_count = count;
}

bool table_decode(struct bytes encoded, struct arena *arena, struct table *table)
{
    struct reader reader = reader_of(encoded);
    if (reader_varint(&reader) != TABLE_FORMAT_VERSION) {
        return false;
    }
    table->id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    table->create_time = (int64_t)reader_varint(&reader);
    table->granularity_micros = (int64_t)reader_bounded(&reader, INT64_MAX);
    table->owner_cluster_id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    table->attributes = arena_copy(arena, reader_bytes(&reader));
    table->typed_schema = arena_copy(arena, reader_bytes(&reader));
    decode_families(&reader, arena, table);
    return reader_finished(&reader);
}
