#define ZLIB_CONST
#include <zlib.h>

#include "base/random.h"
#include "net/grpc_wire.h"
#include "tests/support/test.h"

static struct buffer compressed_message(struct bytes plain)
{
    z_stream stream = {.next_in = plain.data, .avail_in = (uInt)plain.size};
    CHECK(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK,
          "cannot start zlib");
    struct buffer framed = {0};
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    stream.next_out = buffer_reserve(&framed, GRPC_PREFIX_SIZE + stream.avail_out);
    stream.next_out += GRPC_PREFIX_SIZE;
    CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END, "cannot compress");
    grpc_write_prefix(framed.data, stream.total_out);
    framed.data[0] = 1;
    framed.size = GRPC_PREFIX_SIZE + stream.total_out;
    deflateEnd(&stream);
    return framed;
}

/* Feeds the input in pieces of random sizes. On success it must have decoded to `expected`. */
static enum status_code decode(struct bytes input, size_t max_size, struct bytes expected)
{
    struct random random = {input.size};
    struct grpc_decoder decoder = {.max_size = max_size, .allows_gzip = true};
    struct status status = {STATUS_OK, ""};
    while (input.size > 0 && status.code == STATUS_OK) {
        size_t size = 1 + random_below(&random, MIN(input.size, 100));
        struct bytes piece = bytes_of(input.data, size);
        grpc_decoder_feed(&decoder, &piece, &status);
        input = bytes_skip(input, size);
    }
    while (status.code == STATUS_OK && grpc_decoder_is_compressed(&decoder)) {
        size_t allowance = 1 + random_below(&random, 64 * KIB);
        size_t limit = (decoder.inflater == NULL ? 0 : decoder.message.size) + allowance + 16 * KIB;
        grpc_decoder_inflate(&decoder, &allowance, &status);
        CHECK(decoder.message.size <= limit, "one step inflated too much");
    }
    CHECK(decoder.message.size <= max_size + 16 * KIB, "it grew to %zu", decoder.message.size);
    if (status.code == STATUS_OK) {
        CHECK(grpc_decoder_has_message(&decoder), "no message");
        CHECK_BYTES(buffer_bytes(&decoder.message), expected);
    }
    grpc_decoder_reset(&decoder);
    buffer_free(&decoder.message);
    return status.code;
}

TEST(grpc_wire, inflates_up_to_the_limit_and_no_further)
{
    const size_t sizes[] = {100, 16 * KIB, 16 * KIB + 1, MIB};
    uint8_t *zeros = memory_allocate_zeroed(MIB, 1);
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        struct bytes plain = bytes_of(zeros, sizes[index]);
        struct buffer framed = compressed_message(plain);
        struct bytes input = buffer_bytes(&framed);
        cr_assert_eq(decode(input, plain.size, plain), STATUS_OK);
        cr_assert_eq(decode(input, plain.size - 1, plain), STATUS_INVALID_ARGUMENT);
        cr_assert_eq(decode(input, plain.size / 2, plain), STATUS_INVALID_ARGUMENT);
        buffer_free(&framed);
    }
    free(zeros);
}

TEST(grpc_wire, refuses_gzip_that_is_cut_short_or_runs_on)
{
    struct bytes plain = LITERAL("a row, a row, and another row");
    struct buffer framed = compressed_message(plain);
    size_t whole = framed.size - GRPC_PREFIX_SIZE;
    buffer_append(&framed, LITERAL("surplus"));
    for (size_t size = 0; size <= framed.size - GRPC_PREFIX_SIZE; size++) {
        framed.data[GRPC_PREFIX_SIZE - 1] = (uint8_t)size;
        enum status_code code = decode(bytes_of(framed.data, GRPC_PREFIX_SIZE + size), KIB, plain);
        CHECK(code == (size == whole ? STATUS_OK : STATUS_INTERNAL), "size %zu: %d", size, code);
    }
    buffer_free(&framed);
}

TEST(grpc_wire, parses_timeouts)
{
    const struct {
        const char *text;
        int64_t micros; /* -1 if malformed. */
    } cases[] = {
        {"1n", 1},          {"1001n", 2},
        {"7u", 7},          {"250m", 250000},
        {"3S", 3 * SECOND}, {"2M", 2 * MINUTE},
        {"0S", 0},          {"", -1},
        {"S", -1},          {"12", -1},
        {"-1S", -1},        {"1s", -1},
        {"123456789u", -1}, {"99999999H", 99999999 * (60 * MINUTE)},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        int64_t micros = 0;
        bool valid = grpc_parse_timeout(bytes_of_string(cases[index].text), &micros);
        cr_assert_eq(valid ? micros : -1, cases[index].micros, "%s", cases[index].text);
    }
}

TEST(grpc_wire, encodes_header_values)
{
    struct arena arena = {0};
    cr_assert_str_eq(grpc_percent_encode(" 5% \xc3\xa9\n ", &arena), "%205%25 %C3%A9%0A%20");
    cr_assert_str_eq(grpc_base64_encode(LITERAL("\xff\0ab"), &arena), "/wBhYg");
    arena_free(&arena);
}
