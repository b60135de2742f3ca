#include "model/fragment.h"

enum {
    KIND_MASK = 0x07,
    NEW_FAMILY = 0x08,
    NEW_QUALIFIER = 0x10,
    NEW_STAMP = 0x20,
    NEW_TIMESTAMP = 0x40,
    VALUE_ELSEWHERE = 0x80,
};

static struct bytes written(const struct fragment_writer *writer, size_t offset, size_t size)
{
    return size == 0 ? BYTES_EMPTY : bytes_of(writer->output->data + offset, size);
}

static uint8_t flags_of(const struct fragment_writer *writer, const struct item *item)
{
    struct bytes family = written(writer, writer->family_offset, writer->family_size);
    struct bytes qualifier = written(writer, writer->qualifier_offset, writer->qualifier_size);
    uint8_t flags = (uint8_t)item->kind;
    flags |= bytes_equal(item->column.family_key, family) ? 0 : NEW_FAMILY;
    flags |= bytes_equal(item->column.qualifier, qualifier) ? 0 : NEW_QUALIFIER;
    flags |= item->stamp == writer->stamp ? 0 : NEW_STAMP;
    flags |= item->timestamp == writer->timestamp ? 0 : NEW_TIMESTAMP;
    flags |= item->value_id == 0 ? 0 : VALUE_ELSEWHERE;
    return flags;
}

static void put_name(struct buffer *output, struct bytes name, size_t *offset, size_t *size)
{
    buffer_put_bytes(output, name);
    *offset = output->size - name.size;
    *size = name.size;
}

static void put_contents(struct buffer *output, const struct item *item)
{
    if (item->kind == ITEM_CELLS_TOMBSTONE) {
        buffer_put_varint(output, (uint64_t)item->oldest_timestamp);
    } else if (item->kind == ITEM_INPUT) {
        buffer_put_byte(output, (uint8_t)item->aggregator);
        buffer_put_bytes(output, item->value);
    } else if (item->value_id != 0) {
        buffer_put_varint(output, item->value_id);
        buffer_put_varint(output, item->value.size);
    } else if (item->kind == ITEM_VALUE) {
        buffer_put_bytes(output, item->value);
    }
}

void fragment_put(struct fragment_writer *writer, const struct item *item)
{
    struct buffer *output = writer->output;
    uint8_t flags = flags_of(writer, item);
    buffer_put_byte(output, flags);
    if (flags & NEW_FAMILY) {
        put_name(output, item->column.family_key, &writer->family_offset, &writer->family_size);
    }
    if (flags & NEW_QUALIFIER) {
        put_name(output, item->column.qualifier, &writer->qualifier_offset,
                 &writer->qualifier_size);
    }
    if (flags & NEW_STAMP) {
        buffer_put_uint64(output, item->stamp);
        writer->stamp = item->stamp;
    }
    if (flags & NEW_TIMESTAMP) {
        buffer_put_uint64(output, (uint64_t)item->timestamp);
        writer->timestamp = item->timestamp;
    }
    put_contents(output, item);
}

static void read_contents(struct reader *input, uint8_t flags, struct item *item)
{
    item->aggregator = AGGREGATOR_NONE;
    item->oldest_timestamp = 0;
    item->value = BYTES_EMPTY;
    item->value_id = 0;
    if (item->kind == ITEM_VALUE && (flags & VALUE_ELSEWHERE)) {
        item->value_id = reader_varint(input);
        item->value.size = reader_varint(input);
        if (item->value_id == 0) {
            reader_fail(input);
        }
    } else if (item->kind == ITEM_VALUE) {
        item->value = reader_bytes(input);
    } else if (item->kind == ITEM_INPUT) {
        item->aggregator = (enum aggregator)reader_bounded(input, AGGREGATOR_LAST);
        item->value = reader_bytes(input);
    } else if (item->kind == ITEM_CELLS_TOMBSTONE) {
        item->oldest_timestamp = (int64_t)reader_varint(input);
    } else if (item->kind > ITEM_LAST) {
        reader_fail(input);
    }
}

const struct item *fragment_next(struct fragment_reader *reader)
{
    struct reader *input = &reader->input;
    if (!reader_has_more(input)) {
        return NULL;
    }
    struct item *item = &reader->item;
    uint8_t flags = reader_byte(input);
    item->kind = (enum item_kind)(flags & KIND_MASK);
    if (flags & NEW_FAMILY) {
        item->column.family_key = reader_bytes(input);
    }
    if (flags & NEW_QUALIFIER) {
        item->column.qualifier = reader_bytes(input);
    }
    if (flags & NEW_STAMP) {
        item->stamp = reader_uint64(input);
    }
    if (flags & NEW_TIMESTAMP) {
        item->timestamp = (int64_t)reader_uint64(input);
    }
    read_contents(input, flags, item);
    return input->failed ? NULL : item;
}

static const struct item *source_next(struct item_source *source)
{
    return fragment_next(CONTAINER_OF(source, struct fragment_reader, source));
}

static const struct item *source_seek(struct item_source *source, const struct column *column)
{
    const struct item *item = source_next(source);
    while (item != NULL && column_compare(&item->column, column) < 0) {
        item = source_next(source);
    }
    return item;
}

static void source_rewind(struct item_source *source)
{
    struct fragment_reader *reader = CONTAINER_OF(source, struct fragment_reader, source);
    fragment_reader_init(reader, reader->whole);
}

void fragment_reader_init(struct fragment_reader *reader, struct bytes fragment)
{
    reader->source = (struct item_source){source_next, source_seek, source_rewind};
    reader->whole = fragment;
    reader->input = reader_of(fragment);
    reader->item.column = (struct column){BYTES_EMPTY, BYTES_EMPTY};
    reader->item.stamp = 0;
    reader->item.timestamp = 0;
}

static bool item_is_valid(const struct item *item)
{
    bool names_family = item->column.family_key.size > 0;
    bool reaches_all = item->column.qualifier.size == 0 && item->timestamp == INT64_MAX;
    switch (item->kind) {
    case ITEM_ROW_TOMBSTONE:
        return !names_family && reaches_all;
    case ITEM_FAMILY_TOMBSTONE:
        return names_family && reaches_all;
    case ITEM_CELLS_TOMBSTONE:
        return names_family && item->oldest_timestamp <= item->timestamp;
    case ITEM_VALUE:
        return names_family && item->value_id == 0;
    case ITEM_INPUT:
        return names_family && item->aggregator != AGGREGATOR_NONE &&
               aggregate_state_is_valid(item->aggregator, item->value);
    }
    return false;
}

bool fragment_is_valid(struct bytes fragment)
{
    struct fragment_reader reader;
    fragment_reader_init(&reader, fragment);
    struct item previous = {0};
    bool first = true;
    for (const struct item *item; (item = fragment_next(&reader)) != NULL; first = false) {
        if (!item_is_valid(item) || (!first && item_compare(&previous, item) >= 0)) {
            return false;
        }
        previous = *item;
    }
    return !reader.input.failed;
}
