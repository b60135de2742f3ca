/* message.c: fills protobuf-c's structs from their descriptors. The library's own decoder copies
 * every string, recurses and allocates without limit, and merges repeats in quadratic time. */
#include "api/bigtable/message.h"

#include <jansson.h>

#include "base/assert.h"
#include "base/protobuf_wire.h"

enum {
    FIELD_COST = 64, /* Allows for its share of an array that grows by doubling. */
    MAX_FIELDS_OF_TYPE = 64,
};

struct decoder {
    struct arena *arena;
    struct status *status;
    size_t structure_size;
    int depth;
};

static bool fail_malformed(const ProtobufCMessageDescriptor *type, struct status *status)
{
    return FAIL(status, STATUS_INVALID_ARGUMENT, "Malformed %s message", type->name);
}

static bool charge(struct decoder *decoder, size_t size)
{
    decoder->structure_size += size;
    if (decoder->structure_size > MESSAGE_MAX_STRUCTURE_SIZE) {
        return FAIL(decoder->status, STATUS_INVALID_ARGUMENT,
                    "The message has too many fields: decoding it would take over %zu MiB",
                    MESSAGE_MAX_STRUCTURE_SIZE / MIB);
    }
    return true;
}

/* These are all the kinds of field that proto/ declares. */
static bool has_wire_type(const ProtobufCFieldDescriptor *declared, enum wire_type type)
{
    bool is_single = declared->label != PROTOBUF_C_LABEL_REPEATED;
    switch (declared->type) {
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return type == WIRE_BYTES;
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
        return is_single && type == WIRE_VARINT;
    case PROTOBUF_C_TYPE_DOUBLE:
        return is_single && type == WIRE_FIXED64;
    default:
        return false;
    }
}

static void *member_of(ProtobufCMessage *message, unsigned offset)
{
    return (char *)message + offset;
}

/* Returns `array`, or a copy with room for one more. Its capacity is always a power of two. */
static void *make_room(void *array, size_t count, size_t size, struct arena *arena)
{
    if (!powerof2(count)) {
        return array;
    }
    void *larger = arena_allocate(arena, MAX(2 * count, 1) * size);
    bytes_copy_to(larger, bytes_of(array, count * size));
    return larger;
}

/* Sets the field or adds to it, and says so in its count, its oneof's case or its `has_` flag. */
static inline void store(ProtobufCMessage *message, const ProtobufCFieldDescriptor *declared,
                         const void *value, size_t size, struct arena *arena)
{
    void *place = member_of(message, declared->offset);
    void *quantifier = member_of(message, declared->quantifier_offset);
    if (declared->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t *count = quantifier;
        void **array = place;
        *array = make_room(*array, *count, size, arena);
        place = (char *)*array + *count * size;
        ++*count;
    } else if ((declared->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0) {
        *(uint32_t *)quantifier = declared->id;
    } else if (declared->quantifier_offset != 0) {
        *(protobuf_c_boolean *)quantifier = true;
    }
    memcpy(place, value, size);
}

/* The bits of a number of any kind. */
static uint64_t number_of(ProtobufCType type, const struct wire_field *field)
{
    uint64_t fixed = 0;
    switch (type) {
    case PROTOBUF_C_TYPE_BOOL:
        return field->varint != 0;
    case PROTOBUF_C_TYPE_SINT64: /* The lowest bit is the sign. */
        return (field->varint & 1) != 0 ? ~(field->varint >> 1) : field->varint >> 1;
    case PROTOBUF_C_TYPE_DOUBLE:
        bytes_copy_to(&fixed, field->bytes);
        return le64toh(fixed);
    default:
        return field->varint;
    }
}

static void store_scalar(ProtobufCMessage *message, const ProtobufCFieldDescriptor *declared,
                         const struct wire_field *field, struct arena *arena)
{
    ProtobufCBinaryData text = field_of_bytes(field->bytes);
    uint64_t wide = number_of(declared->type, field);
    uint32_t narrow = (uint32_t)wide;
    switch (declared->type) {
    case PROTOBUF_C_TYPE_BYTES:
        store(message, declared, &text, sizeof text, arena);
        break;
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_INT32:
        store(message, declared, &narrow, sizeof narrow, arena);
        break;
    default:
        store(message, declared, &wide, sizeof wide, arena);
    }
}

/* `encoded` is the whole field. All that follows its tag is kept, to be packed again as it came. */
static void store_unknown(ProtobufCMessage *message, const struct wire_field *field,
                          struct bytes encoded, struct arena *arena)
{
    struct reader reader = reader_of(encoded);
    reader_varint(&reader);
    message->unknown_fields = make_room(message->unknown_fields, message->n_unknown_fields,
                                        sizeof *message->unknown_fields, arena);
    message->unknown_fields[message->n_unknown_fields++] = (ProtobufCMessageUnknownField){
        .tag = field->number,
        .wire_type = (ProtobufCWireType)field->type,
        .len = reader.rest.size,
        .data = (uint8_t *)reader.rest.data,
    };
}

static void *decode(struct decoder *decoder, const ProtobufCMessageDescriptor *type,
                    struct bytes encoded);

/* `seen` has a bit for each field of the type. No encoder writes a singular message twice. */
static bool store_declared(struct decoder *decoder, ProtobufCMessage *message,
                           const ProtobufCFieldDescriptor *declared, const struct wire_field *field,
                           uint64_t *seen)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (!has_wire_type(declared, field->type)) {
        return fail_malformed(type, decoder->status);
    }
    uint64_t bit = UINT64_C(1) << (declared - type->fields);
    bool repeats = (*seen & bit) != 0;
    *seen |= bit;
    if (declared->type != PROTOBUF_C_TYPE_MESSAGE) {
        store_scalar(message, declared, field, decoder->arena);
        return true;
    }
    if (repeats && declared->label != PROTOBUF_C_LABEL_REPEATED) {
        return FAIL(decoder->status, STATUS_INVALID_ARGUMENT,
                    "Field %s of %s appears more than once", declared->name, type->name);
    }
    void *part = decode(decoder, declared->descriptor, field->bytes);
    if (part == NULL) {
        return false;
    }
    store(message, declared, &part, sizeof part, decoder->arena);
    return true;
}

static bool check_required(const ProtobufCMessageDescriptor *type, uint64_t seen,
                           struct status *status)
{
    for (size_t index = 0; index < type->n_fields; index++) {
        if (type->fields[index].label == PROTOBUF_C_LABEL_REQUIRED && (seen >> index & 1) == 0) {
            return FAIL(status, STATUS_INVALID_ARGUMENT, "Field %s of %s is required",
                        type->fields[index].name, type->name);
        }
    }
    return true;
}

/* Most types number their fields from 1, with no gaps. */
static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
                                                  uint32_t number)
{
    uint32_t index = number - 1;
    return index < type->n_fields && type->fields[index].id == number
               ? &type->fields[index]
               : protobuf_c_message_descriptor_get_field(type, number);
}

static bool store_fields(struct decoder *decoder, ProtobufCMessage *message, struct bytes encoded)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    ASSERT(type->n_fields <= MAX_FIELDS_OF_TYPE);
    uint64_t seen = 0;
    struct reader reader = reader_of(encoded);
    for (struct wire_field field; wire_next_field(&reader, &field); encoded = reader.rest) {
        if (!charge(decoder, FIELD_COST)) {
            return false;
        }
        const ProtobufCFieldDescriptor *declared = find_field(type, field.number);
        if (declared == NULL) {
            struct bytes whole = bytes_of(encoded.data, encoded.size - reader.rest.size);
            store_unknown(message, &field, whole, decoder->arena);
        } else if (!store_declared(decoder, message, declared, &field, &seen)) {
            return false;
        }
    }
    return (reader_finished(&reader) || fail_malformed(type, decoder->status)) &&
           check_required(type, seen, decoder->status);
}

/* Returns NULL on failure. */
static void *decode(struct decoder *decoder, const ProtobufCMessageDescriptor *type,
                    struct bytes encoded)
{
    if (decoder->depth == MESSAGE_MAX_DEPTH) {
        status_set(decoder->status, STATUS_INVALID_ARGUMENT, "%s is nested too deeply", type->name);
        return NULL;
    }
    ProtobufCMessage *message = message_create(type, decoder->arena);
    decoder->depth++;
    bool decoded = charge(decoder, type->sizeof_message) && store_fields(decoder, message, encoded);
    decoder->depth--;
    return decoded ? message : NULL;
}

void *message_unpack_borrowing(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                               struct arena *arena, struct status *status)
{
    return decode(&(struct decoder){.arena = arena, .status = status}, type, encoded);
}

void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                     struct arena *arena, struct status *status)
{
    return message_unpack_borrowing(type, arena_copy(arena, encoded), arena, status);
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
