/* chunks_test.c: the hand-written encoder, read back by the generated decoder. */
#include "api/bigtable/data/chunks.h"

#include "api/bigtable/message.h"
#include "bigtable.pb-c.h"
#include "tests/support/test.h"

static struct cell cell_of(struct bytes value)
{
    return (struct cell){.family = LITERAL("f"),
                         .timestamp = 1000,
                         .value = value,
                         .family_number = 1,
                         .column_number = 1};
}

static void put_row(struct chunk_writer *writer, struct bytes key, struct bytes value)
{
    struct cell cell = cell_of(value);
    chunk_writer_begin_row(writer, key);
    chunk_writer_put_cell(writer, &cell);
    chunk_writer_commit_row(writer);
}

static const Pb__ReadRowsResponse *decode(struct bytes chunks, struct arena *arena)
{
    struct status status;
    const Pb__ReadRowsResponse *response =
        message_unpack(&pb__read_rows_response__descriptor, chunks, arena, &status);
    CHECK(response != NULL, "%s", status.message);
    return response;
}

static bool commits(const Pb__ReadRowsResponse__CellChunk *chunk)
{
    return chunk->row_status_case == PB__READ_ROWS_RESPONSE__CELL_CHUNK__ROW_STATUS_COMMIT_ROW &&
           chunk->commit_row;
}

static struct bytes patterned(size_t size, struct arena *arena)
{
    uint8_t *data = arena_allocate(arena, size);
    for (size_t index = 0; index < size; index++) {
        data[index] = (uint8_t)(index % 251);
    }
    return bytes_of(data, size);
}

/* Committing lengthens the last chunk, whose header grows at 128 and at 16,384 bytes. */
TEST(chunks, a_row_commits_whatever_the_size_of_its_last_chunk)
{
    struct arena arena = {0};
    struct bytes pattern = patterned(17000, &arena);
    for (size_t size = 0; size < 16400; size = size == 140 ? 16340 : size + 1) {
        struct buffer output = {0};
        struct chunk_writer writer = {.output = &output};
        put_row(&writer, LITERAL("key"), bytes_of(pattern.data, size));
        const Pb__ReadRowsResponse *response = decode(buffer_bytes(&output), &arena);
        CHECK(response->n_chunks == 1 && commits(response->chunks[0]), "size %zu", size);
        CHECK(response->chunks[0]->qualifier != NULL, "an empty qualifier needs its wrapper");
        CHECK_BYTES(bytes_of_field(response->chunks[0]->value), bytes_of(pattern.data, size));
        buffer_free(&output);
    }
    arena_free(&arena);
}

TEST(chunks, a_discarded_row_leaves_no_trace)
{
    struct arena arena = {0};
    struct buffer output = {0};
    struct chunk_writer writer = {.output = &output};
    put_row(&writer, LITERAL("a"), LITERAL("kept"));
    struct cell cell = cell_of(LITERAL("dropped"));
    chunk_writer_begin_row(&writer, LITERAL("b"));
    chunk_writer_put_cell(&writer, &cell);
    chunk_writer_discard_row(&writer);
    put_row(&writer, LITERAL("c"), LITERAL("kept"));

    const Pb__ReadRowsResponse *response = decode(buffer_bytes(&output), &arena);
    cr_assert_eq(response->n_chunks, 2);
    CHECK_BYTES(bytes_of_field(response->chunks[1]->row_key), LITERAL("c"));
    buffer_free(&output);
    arena_free(&arena);
}

TEST(chunks, a_response_ends_inside_a_row_only_if_it_must_and_may)
{
    struct arena arena = {0};
    struct buffer output = {0};
    struct chunk_writer writer = {.output = &output};
    put_row(&writer, LITERAL("small"), LITERAL("value"));
    size_t small_size = output.size;
    put_row(&writer, LITERAL("large"), patterned(5 * MIB, &arena));
    cr_assert_eq(chunks_response_size(buffer_bytes(&output), true), small_size);

    struct bytes large = bytes_skip(buffer_bytes(&output), small_size);
    cr_assert_eq(chunks_response_size(large, false), large.size);
    size_t part_size = chunks_response_size(large, true);
    cr_assert_leq(part_size, MAX_RESPONSE_SIZE);
    const Pb__ReadRowsResponse *part = decode(bytes_of(large.data, part_size), &arena);
    cr_assert_eq(part->chunks[part->n_chunks - 1]->value_size, 5 * MIB);
    buffer_free(&output);
    arena_free(&arena);
}
