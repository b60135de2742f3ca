/* chunks.c: a chunk names its row, family and column only when they change. */
#include "api/bigtable/data/chunks.h"

#include "base/protobuf_wire.h"

/* A longer value is split among chunks, so that a response can end inside it. */
#define VALUE_PIECE_SIZE MIB

/* Field numbers of ReadRowsResponse, its CellChunk, and the wrappers of a string and of bytes. */
enum {
    RESPONSE_CHUNKS = 1,
    CHUNK_ROW_KEY = 1,
    CHUNK_FAMILY = 2,
    CHUNK_QUALIFIER = 3,
    CHUNK_TIMESTAMP = 4,
    CHUNK_LABELS = 5,
    CHUNK_VALUE = 6,
    CHUNK_VALUE_SIZE = 7,
    CHUNK_COMMIT_ROW = 9,
    WRAPPER_VALUE = 1,
};

/* Fields that are empty, zero or NULL are left out. */
struct chunk {
    struct bytes row_key;
    const struct bytes *family;
    const struct bytes *qualifier;
    uint64_t timestamp;
    struct bytes label;
    struct bytes value;
    size_t whole_value_size; /* On every piece of a value but the last. */
};

/* These are inline so that each tag is worked out at compile time. */
static inline size_t bytes_field_size(uint32_t number, struct bytes value)
{
    return value.size == 0 ? 0 : wire_bytes_size(number, value.size);
}

static inline void put_bytes_field(struct buffer *output, uint32_t number, struct bytes value)
{
    if (value.size > 0) {
        wire_put_bytes(output, number, value);
    }
}

static inline size_t number_field_size(uint32_t number, uint64_t value)
{
    return value == 0 ? 0 : wire_varint_size(number, value);
}

static inline void put_number_field(struct buffer *output, uint32_t number, uint64_t value)
{
    if (value != 0) {
        wire_put_varint(output, number, value);
    }
}

static inline size_t wrapper_field_size(uint32_t number, const struct bytes *value)
{
    return value == NULL ? 0 : wire_bytes_size(number, bytes_field_size(WRAPPER_VALUE, *value));
}

static inline void put_wrapper_field(struct buffer *output, uint32_t number,
                                     const struct bytes *value)
{
    if (value != NULL) {
        wire_put_header(output, number, bytes_field_size(WRAPPER_VALUE, *value));
        put_bytes_field(output, WRAPPER_VALUE, *value);
    }
}

static void put_chunk(struct buffer *output, const struct chunk *chunk)
{
    size_t size = bytes_field_size(CHUNK_ROW_KEY, chunk->row_key) +
                  wrapper_field_size(CHUNK_FAMILY, chunk->family) +
                  wrapper_field_size(CHUNK_QUALIFIER, chunk->qualifier) +
                  number_field_size(CHUNK_TIMESTAMP, chunk->timestamp) +
                  bytes_field_size(CHUNK_LABELS, chunk->label) +
                  bytes_field_size(CHUNK_VALUE, chunk->value) +
                  number_field_size(CHUNK_VALUE_SIZE, chunk->whole_value_size);
    wire_put_header(output, RESPONSE_CHUNKS, size);
    put_bytes_field(output, CHUNK_ROW_KEY, chunk->row_key);
    put_wrapper_field(output, CHUNK_FAMILY, chunk->family);
    put_wrapper_field(output, CHUNK_QUALIFIER, chunk->qualifier);
    put_number_field(output, CHUNK_TIMESTAMP, chunk->timestamp);
    put_bytes_field(output, CHUNK_LABELS, chunk->label);
    put_bytes_field(output, CHUNK_VALUE, chunk->value);
    put_number_field(output, CHUNK_VALUE_SIZE, chunk->whole_value_size);
}

void chunk_writer_begin_row(struct chunk_writer *writer, struct bytes key)
{
    writer->row_key = key;
    writer->row_start = writer->output->size;
    writer->cell_count = 0;
    writer->family_number = 0;
    writer->column_number = 0;
}

/* Says where the cell is, as far as that differs from the cell before. */
static struct chunk first_chunk_of(const struct chunk_writer *writer, const struct cell *cell)
{
    bool new_family = cell->family_number != writer->family_number;
    bool new_column = new_family || cell->column_number != writer->column_number;
    return (struct chunk){
        .row_key = writer->cell_count == 0 ? writer->row_key : BYTES_EMPTY,
        .family = new_family ? &cell->family : NULL,
        .qualifier = new_column ? &cell->qualifier : NULL,
        .timestamp = (uint64_t)cell->timestamp,
        .label = cell->label,
    };
}

void chunk_writer_put_cell(struct chunk_writer *writer, const struct cell *cell)
{
    struct chunk chunk = first_chunk_of(writer, cell);
    struct bytes rest = cell->value;
    while (rest.size > VALUE_PIECE_SIZE) {
        chunk.value = bytes_of(rest.data, VALUE_PIECE_SIZE);
        chunk.whole_value_size = cell->value.size;
        put_chunk(writer->output, &chunk);
        chunk = (struct chunk){0};
        rest = bytes_skip(rest, VALUE_PIECE_SIZE);
    }
    chunk.value = rest;
    writer->last_chunk_start = writer->output->size;
    put_chunk(writer->output, &chunk);

    writer->cell_count++;
    writer->family_number = cell->family_number;
    writer->column_number = cell->column_number;
}

bool chunk_writer_row_is_too_large(const struct chunk_writer *writer)
{
    return writer->output->size - writer->row_start > MAX_ROW_SIZE;
}

/* The flag belongs in the row's last chunk, which was written before it was known to be the last.
 * So the chunk grows, and its header is written again, now and then one byte longer. */
void chunk_writer_commit_row(struct chunk_writer *writer)
{
    if (writer->cell_count == 0) {
        return;
    }
    struct buffer *output = writer->output;
    struct reader last = reader_of(bytes_skip(buffer_bytes(output), writer->last_chunk_start));
    reader_varint(&last); /* The tag. */
    size_t old_size = reader_varint(&last);
    size_t new_size = old_size + wire_varint_size(CHUNK_COMMIT_ROW, true);

    size_t growth = varint_size(new_size) - varint_size(old_size);
    if (growth > 0) {
        uint8_t *fields = buffer_reserve(output, growth) - old_size;
        memmove(fields + growth, fields, old_size);
    }
    output->size = writer->last_chunk_start;
    wire_put_header(output, RESPONSE_CHUNKS, new_size);
    output->size += old_size;
    wire_put_varint(output, CHUNK_COMMIT_ROW, true);
}

void chunk_writer_discard_row(struct chunk_writer *writer)
{
    writer->output->size = writer->row_start;
}

static bool commits_row(struct bytes chunk)
{
    struct reader reader = reader_of(chunk);
    struct wire_field field;
    while (wire_next_field(&reader, &field)) {
        if (field.number == CHUNK_COMMIT_ROW) {
            return true;
        }
    }
    return false;
}

size_t chunks_response_size(struct bytes chunks, bool splits_rows)
{
    size_t whole_rows = 0;
    size_t whole_chunks = 0;
    struct reader reader = reader_of(chunks);
    struct wire_field chunk;
    while (wire_next_field(&reader, &chunk)) {
        size_t size = chunks.size - reader.rest.size;
        if (size > MAX_RESPONSE_SIZE && whole_rows > 0) {
            return whole_rows;
        }
        if (size > MAX_RESPONSE_SIZE && splits_rows && whole_chunks > 0) {
            return whole_chunks;
        }
        whole_chunks = size;
        if (commits_row(chunk.bytes)) {
            whole_rows = size;
        }
    }
    return chunks.size;
}
