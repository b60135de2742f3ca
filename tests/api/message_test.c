/* message_test.c: input that would make protobuf-c recurse or allocate without bound is refused. */
#include "api/bigtable/message.h"

#include "base/protobuf_wire.h"
#include "bigtable.pb-c.h"
#include "tests/support/test.h"

enum {
    FILTER_CHAIN_FIELD = 1,
    CHAIN_FILTERS_FIELD = 1,
    MUTATE_ROW_MUTATIONS_FIELD = 3,
};

static void check_refused(const ProtobufCMessageDescriptor *type, struct bytes encoded,
                          const char *cause)
{
    struct arena arena = {0};
    struct status status;
    cr_assert_null(message_unpack(type, encoded, &arena, &status));
    cr_assert_eq(status.code, STATUS_INVALID_ARGUMENT);
    cr_assert_not_null(strstr(status.message, cause), "%s", status.message);
    cr_assert_eq(arena.size, 0);
}

static void wrap(struct buffer *message, uint32_t field)
{
    struct buffer outer = {0};
    wire_put_bytes(&outer, field, buffer_bytes(message));
    buffer_free(message);
    *message = outer;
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
