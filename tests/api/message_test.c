/* message_test.c: messages decode as protobuf-c decodes them, but within bounds. */
#include "api/bigtable/message.h"

#include "base/protobuf_wire.h"
#include "base/random.h"
#include "bigtable.pb-c.h"
#include "instance_admin.pb-c.h"
#include "table_admin.pb-c.h"
#include "tablestore.pb-c.h"
#include "tests/support/test.h"

enum {
    FILTER_CHAIN_FIELD = 1,
    CHAIN_FILTERS_FIELD = 1,
    MUTATE_ROW_MUTATIONS_FIELD = 3,
    UNKNOWN_FIELD = 1000,
    RANDOM_DEPTH = 5,
};

static void check_refused(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                          const char *cause)
{
    struct arena arena = {0};
    struct status status;
    cr_assert_null(message_unpack_borrowing(type, encoded, &arena, &status));
    cr_assert_eq(status.code, STATUS_INVALID_ARGUMENT);
    cr_assert_not_null(strstr(status.message, cause), "%s", status.message);
    cr_assert_lt(arena.size, MESSAGE_MAX_STRUCTURE_SIZE);
    arena_free(&arena);
}

static void wrap(struct buffer *message, uint32_t field)
{
    struct buffer outer = {0};
    wire_put_bytes(&outer, field, buffer_bytes(message));
    buffer_free(message);
    *message = outer;
}

static enum wire_type wire_type_of(ProtobufCType type)
{
    if (type == PROTOBUF_C_TYPE_BYTES) {
        return WIRE_BYTES;
    }
    return type == PROTOBUF_C_TYPE_DOUBLE ? WIRE_FIXED64 : WIRE_VARINT;
}

static void put_random_scalar(struct random *random, uint32_t number, enum wire_type type,
                              struct buffer *output)
{
    uint64_t value = random_next(random);
    value >>= random_below(random, 64);
    buffer_put_varint(output, wire_tag(number, type));
    if (type == WIRE_VARINT) {
        buffer_put_varint(output, value);
    } else if (type == WIRE_BYTES) {
        buffer_put_bytes(output, bytes_of(&value, random_below(random, sizeof value)));
    } else {
        buffer_append(output, bytes_of(&value, type == WIRE_FIXED64 ? 8 : 4));
    }
}

static size_t random_count(struct random *random, const ProtobufCFieldDescriptor *field, int depth)
{
    size_t least = field->label == PROTOBUF_C_LABEL_REQUIRED;
    if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
        return least + random_below(random, 6);
    }
    if (least > 0 || depth >= RANDOM_DEPTH) {
        return least;
    }
    return random_below(random, field->label == PROTOBUF_C_LABEL_REPEATED ? 4 : 2);
}

/* With repeats of singular scalars, several members of one oneof, and unknown fields. */
static void put_random_message(struct random *random, const ProtobufCMessageDescriptor *type,
                               int depth, struct buffer *output)
{
    static const enum wire_type types[] = {WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_FIXED32};
    size_t first = random_below(random, type->n_fields + 1);
    for (size_t index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[(first + index) % type->n_fields];
        for (size_t count = random_count(random, field, depth); count > 0; count--) {
            if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
                put_random_scalar(random, field->id, wire_type_of(field->type), output);
                continue;
            }
            struct buffer part = {0};
            put_random_message(random, field->descriptor, depth + 1, &part);
            wire_put_bytes(output, field->id, buffer_bytes(&part));
            buffer_free(&part);
        }
        if (random_below(random, 8) == 0) {
            put_random_scalar(random, UNKNOWN_FIELD, types[random_below(random, 4)], output);
        }
    }
}

static void check_like_protobuf_c(const ProtobufCMessageDescriptor *type, struct bytes encoded)
{
    struct arena arena = {0};
    struct status status;
    const ProtobufCMessage *ours = message_unpack(type, encoded, &arena, &status);
    CHECK(ours != NULL, "%s", status.message);
    ProtobufCMessage *theirs = protobuf_c_message_unpack(type, NULL, encoded.size, encoded.data);
    CHECK(theirs != NULL, "protobuf-c refuses a %s", type->name);

    struct buffer actual = {0};
    struct buffer expected = {0};
    message_pack(ours, &actual);
    message_pack(theirs, &expected);
    CHECK_BYTES(buffer_bytes(&actual), buffer_bytes(&expected));
    buffer_free(&expected);
    buffer_free(&actual);
    protobuf_c_message_free_unpacked(theirs, NULL);
    arena_free(&arena);
}

TEST(message, random_messages_decode_as_protobuf_c_decodes_them)
{
    const ProtobufCMessageDescriptor *const types[] = {
        &pb__read_rows_request__descriptor,
        &pb__mutate_rows_request__descriptor,
        &admin__create_table_request__descriptor,
        &admin__create_instance_request__descriptor,
        &admin__update_app_profile_request__descriptor,
        &ots__batch_write_row_request__descriptor,
        &ots__get_range_request__descriptor,
        &ots__compute_split_points_by_size_request__descriptor,
        &ots__split_location__descriptor,
    };
    struct random random = {1};
    struct buffer encoded = {0};
    for (size_t round = 0; round < 2000; round++) {
        const ProtobufCMessageDescriptor *type = types[round % COUNT_OF(types)];
        put_random_message(&random, type, 1, &encoded);
        check_like_protobuf_c(type, buffer_bytes(&encoded));
        buffer_clear(&encoded);
    }
    buffer_free(&encoded);
}

TEST(message, strings_are_borrowed_only_on_request)
{
    const ProtobufCMessageDescriptor *type = &pb__mutate_row_request__descriptor;
    uint8_t encoded[] = {0x12, 3, 'o', 'l', 'd'};
    struct bytes input = bytes_of(encoded, sizeof encoded);
    struct arena arena = {0};
    struct status status;
    const Pb__MutateRowRequest *copied = message_unpack(type, input, &arena, &status);
    const Pb__MutateRowRequest *borrowed = message_unpack_borrowing(type, input, &arena, &status);
    bytes_copy_to(encoded + 2, LITERAL("new"));
    CHECK_BYTES(bytes_of_field(copied->row_key), LITERAL("old"));
    CHECK_BYTES(bytes_of_field(borrowed->row_key), LITERAL("new"));
    arena_free(&arena);
}

TEST(message, a_field_of_the_wrong_kind_is_refused)
{
    check_refused(&pb__mutate_row_request__descriptor, LITERAL("\x10\x01"), "Malformed");
}

TEST(message, a_required_field_may_not_be_missing)
{
    check_refused(&ots__get_range_request__descriptor, BYTES_EMPTY, "table_name");
}

TEST(message, a_cut_message_is_refused)
{
    check_refused(&pb__mutate_row_request__descriptor, LITERAL("\x12\x05key"), "Malformed");
}

TEST(message, deep_nesting_is_refused)
{
    struct buffer filter = {0};
    for (int depth = 0; depth < MESSAGE_MAX_DEPTH; depth += 2) {
        wrap(&filter, CHAIN_FILTERS_FIELD);
        wrap(&filter, FILTER_CHAIN_FIELD);
    }
    check_refused(&pb__row_filter__descriptor, buffer_bytes(&filter), "nested too deeply");
    buffer_free(&filter);
}

TEST(message, a_singular_message_may_not_repeat)
{
    check_refused(&pb__row_filter__descriptor, LITERAL("\x0a\x00\x0a\x00"), "more than once");
}

TEST(message, millions_of_empty_parts_are_refused)
{
    struct buffer request = {0};
    while (request.size < 8 * MIB) {
        wire_put_header(&request, MUTATE_ROW_MUTATIONS_FIELD, 0);
    }
    check_refused(&pb__mutate_row_request__descriptor, buffer_bytes(&request), "too many fields");
    buffer_free(&request);
}
