#include "replication/record.h"

#include "model/fragment.h"

enum {
    RECORD_FORMAT_VERSION = 1,
    FRAMING_SIZE = 3, /* The version, and the summary's size. */
};

void record_put_effect(struct buffer *output, const struct effect *effect)
{
    if (output->size == 0) {
        buffer_put_byte(output, RECORD_FORMAT_VERSION);
    }
    buffer_put_varint(output, effect->kind);
    buffer_put_varint(output, effect->id);
    buffer_put_bytes(output, effect->key);
    buffer_put_bytes(output, effect->contents);
    buffer_put_varint(output, effect->stamp);
}

bool record_next_effect(struct reader *effects, struct effect *effect)
{
    if (!reader_has_more(effects)) {
        return false;
    }
    effect->kind = (enum effect_kind)reader_bounded(effects, EFFECT_LAST);
    effect->id = (uint32_t)reader_bounded(effects, UINT32_MAX);
    effect->key = reader_bytes(effects);
    effect->contents = reader_bytes(effects);
    effect->stamp = reader_varint(effects);
    return !effects->failed;
}

void record_put_summary(struct buffer *output, const struct record *record)
{
    size_t start = output->size;
    log_place_encode(record->place, output);
    buffer_put_uint64(output, record->stamp);
    buffer_put_uint64(output, (uint64_t)record->time);
    buffer_put_varint(output, record->catalog_version);
    progress_encode(&record->after, output);

    size_t size = output->size - start;
    buffer_put_byte(output, (uint8_t)(size >> 8));
    buffer_put_byte(output, (uint8_t)size);
}

bool record_decode(struct bytes encoded, struct record *record)
{
    if (encoded.size < FRAMING_SIZE || encoded.data[0] != RECORD_FORMAT_VERSION) {
        return false;
    }
    size_t summary_size = (size_t)encoded.data[encoded.size - 2] << 8;
    summary_size |= encoded.data[encoded.size - 1];
    struct reader reader = reader_of(bytes_of(encoded.data + 1, encoded.size - FRAMING_SIZE));
    if (summary_size > reader.rest.size) {
        return false;
    }
    record->effects = reader_take(&reader, reader.rest.size - summary_size);
    record->place = log_place_decode(&reader);
    record->stamp = reader_uint64(&reader);
    record->time = (int64_t)reader_uint64(&reader);
    record->catalog_version = reader_varint(&reader);
    progress_decode(&reader, &record->after);
    return reader_finished(&reader);
}

bool record_is_valid(const struct record *record)
{
    struct reader effects = reader_of(record->effects);
    for (struct effect effect; record_next_effect(&effects, &effect);) {
        if (effect.kind == EFFECT_ROW &&
            (effect.key.size == 0 || !fragment_is_valid(effect.contents))) {
            return false;
        }
    }
    return reader_finished(&effects);
}
