/* message.c: protobuf-c recurses and allocates without limit, so the wire bytes are walked first.
 */
#include "api/bigtable/message.h"

#include <jansson.h>

#include "base/assert.h"
#include "base/protobuf_wire.h"

enum {
    /* What protobuf-c spends on noting that a field is there. */
    FIELD_OVERHEAD = 64,
    MAX_FIELDS_OF_TYPE = 64,
};

struct inspection {
    size_t structure_size;
    struct status *status;
};

static bool fail_malformed(const ProtobufCMessageDescriptor *type, struct status *status)
{
    return FAIL(status, STATUS_INVALID_ARGUMENT, "Malformed %s message", type->name);
}

static bool charge(struct inspection *inspection, size_t size)
{
    inspection->structure_size += size;
    if (inspection->structure_size > MESSAGE_MAX_STRUCTURE_SIZE) {
        return FAIL(inspection->status, STATUS_INVALID_ARGUMENT,
                    "The message has too many fields: decoding it would take over %zu MiB",
                    MESSAGE_MAX_STRUCTURE_SIZE / MIB);
    }
    return true;
}

/* protobuf-c merges the occurrences of a singular message, in quadratic time and memory. No encoder
 * writes more than one. `seen` has a bit for each field of the type. */
static bool check_occurrence(const ProtobufCMessageDescriptor *type,
                             const ProtobufCFieldDescriptor *declared, uint64_t *seen,
                             struct status *status)
{
    ASSERT(type->n_fields <= MAX_FIELDS_OF_TYPE);
    uint64_t bit = UINT64_C(1) << (declared - type->fields);
    if (declared->label != PROTOBUF_C_LABEL_REPEATED && (*seen & bit) != 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Field %s of %s appears more than once",
                    declared->name, type->name);
    }
    *seen |= bit;
    return true;
}

static bool inspect(struct inspection *inspection, const ProtobufCMessageDescriptor *type,
                    struct bytes encoded, int depth);

static bool inspect_contents(struct inspection *inspection, const ProtobufCMessageDescriptor *type,
                             const struct wire_field *field, uint64_t *seen, int depth)
{
    const ProtobufCFieldDescriptor *declared =
        protobuf_c_message_descriptor_get_field(type, field->number);
    if (declared == NULL || declared->type == PROTOBUF_C_TYPE_BYTES ||
        declared->type == PROTOBUF_C_TYPE_STRING) {
        return true;
    }
    if (declared->type != PROTOBUF_C_TYPE_MESSAGE) {
        /* Packed numbers, which may take one byte each on the wire. */
        return charge(inspection, field->bytes.size * sizeof(uint64_t));
    }
    return check_occurrence(type, declared, seen, inspection->status) &&
           inspect(inspection, declared->descriptor, field->bytes, depth + 1);
}

static bool inspect(struct inspection *inspection, const ProtobufCMessageDescriptor *type,
                    struct bytes encoded, int depth)
{
    if (depth > MESSAGE_MAX_DEPTH) {
        return FAIL(inspection->status, STATUS_INVALID_ARGUMENT, "%s is nested too deeply",
                    type->name);
    }
    if (!charge(inspection, type->sizeof_message)) {
        return false;
    }
    struct reader reader = reader_of(encoded);
    struct wire_field field;
    uint64_t seen = 0;
    while (wire_next_field(&reader, &field)) {
        if (!charge(inspection, FIELD_OVERHEAD)) {
            return false;
        }
        if (field.type == WIRE_BYTES && !inspect_contents(inspection, type, &field, &seen, depth)) {
            return false;
        }
    }
    return reader_finished(&reader) || fail_malformed(type, inspection->status);
}

static void *allocate_in_arena(void *arena, size_t size)
{
    return arena_allocate(arena, size);
}

static void leave_in_arena(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                     struct arena *arena, struct status *status)
{
    struct inspection inspection = {.status = status};
    if (!inspect(&inspection, type, encoded, 1)) {
        return NULL;
    }
    ProtobufCAllocator allocator = {
        .alloc = allocate_in_arena,
        .free = leave_in_arena,
        .allocator_data = arena,
    };
    void *message = protobuf_c_message_unpack(type, &allocator, encoded.size, encoded.data);
    if (message == NULL) {
        fail_malformed(type, status);
    }
    return message;
}

void *message_create(const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    void *message = arena_allocate(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

bool message_check_text(ProtobufCBinaryData text, const char *field_name, struct status *status)
{
    json_t *checked = json_stringn(text.len == 0 ? "" : (const char *)text.data, text.len);
    if (checked == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s is not valid UTF-8", field_name);
    }
    json_decref(checked);
    return true;
}

void message_pack(const ProtobufCMessage *message, struct buffer *output)
{
    uint8_t *room = buffer_reserve(output, protobuf_c_message_get_packed_size(message));
    output->size += protobuf_c_message_pack(message, room);
}
