#include "node/machine/payload.h"

enum {
    PAYLOAD_FORMAT_VERSION = 1
};

bool batch_id_equal(const struct batch_id *left, const struct batch_id *right)
{
    return left->sequence == right->sequence && left->node_id == right->node_id &&
           left->boot == right->boot;
}

void batch_id_encode(const struct batch_id *id, struct buffer *output)
{
    buffer_put_varint(output, id->node_id);
    buffer_put_varint(output, id->boot);
    buffer_put_varint(output, id->sequence);
}

struct batch_id batch_id_decode(struct reader *reader)
{
    struct batch_id id;
    id.node_id = (uint32_t)reader_bounded(reader, UINT32_MAX);
    id.boot = reader_varint(reader);
    id.sequence = reader_varint(reader);
    return id;
}

void batch_label_encode(const struct batch_label *label, struct buffer *output)
{
    batch_id_encode(&label->id, output);
    buffer_put_varint(output, label->lowest_unanswered);
}

struct batch_label batch_label_decode(struct reader *reader)
{
    struct batch_label label;
    label.id = batch_id_decode(reader);
    label.lowest_unanswered = reader_varint(reader);
    return label;
}

void payload_encode_head(const struct payload *payload, struct buffer *output)
{
    buffer_put_byte(output, PAYLOAD_FORMAT_VERSION);
    buffer_put_uint64(output, (uint64_t)payload->time);
    buffer_put_varint(output, payload->part_number);
    buffer_put_byte(output, payload->last_part);
    if (payload->last_part) {
        batch_label_encode(&payload->label, output);
    }
}

bool payload_decode(struct bytes encoded, struct payload *payload)
{
    struct reader reader = reader_of(encoded);
    uint8_t version = reader_byte(&reader);
    payload->time = (int64_t)reader_uint64(&reader);
    payload->part_number = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    payload->last_part = reader_bounded(&reader, 1);
    payload->label = payload->last_part ? batch_label_decode(&reader) : (struct batch_label){0};
    payload->operations = reader.rest;
    return version == PAYLOAD_FORMAT_VERSION && !reader.failed;
}

void operation_put(struct buffer *operations, enum operation_kind kind, struct bytes argument)
{
    buffer_put_varint(operations, kind);
    buffer_put_bytes(operations, argument);
}

bool operation_next(struct reader *operations, enum operation_kind *kind, struct bytes *argument)
{
    if (!reader_has_more(operations)) {
        return false;
    }
    *kind = (enum operation_kind)reader_bounded(operations, OPERATION_LAST);
    *argument = reader_bytes(operations);
    return !operations->failed;
}

void outcome_put(struct buffer *outcome, const struct status *failure, struct bytes result)
{
    buffer_put_varint(outcome, failure == NULL ? STATUS_OK : failure->code);
    buffer_put_bytes(outcome, failure == NULL ? result : bytes_of_string(failure->message));
}

bool outcome_next(struct reader *outcome, struct bytes *result, struct status *failure)
{
    enum status_code code = (enum status_code)reader_bounded(outcome, STATUS_UNAUTHENTICATED);
    struct bytes contents = reader_bytes(outcome);
    *result = code == STATUS_OK ? contents : BYTES_EMPTY;
    if (outcome->failed) {
        return FAIL(failure, STATUS_UNKNOWN, "Another node sent a malformed answer");
    }
    int length = (int)MIN(contents.size, sizeof failure->message);
    return code == STATUS_OK || FAIL(failure, code, "%.*s", length, (const char *)contents.data);
}
