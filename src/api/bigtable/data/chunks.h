/* chunks.h: rows as the chunks of a ReadRowsResponse, encoded by hand. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_CHUNKS_H
#define ROWBOAT_API_BIGTABLE_DATA_CHUNKS_H

#include "base/buffer.h"
#include "model/cell.h"

#define MAX_ROW_SIZE (256 * MIB)

/* Safely under 4 MiB, which is all that some clients receive in emulator mode. */
#define MAX_RESPONSE_SIZE (3 * MIB)

/* Set `output` and zero the rest. */
struct chunk_writer {
    struct buffer *output;

    /* The open row. */
    struct bytes row_key;
    size_t cell_count;
    size_t row_start;
    size_t last_chunk_start;
    uint32_t family_number;
    uint32_t column_number;
};

/* Borrows the key until the row is committed or discarded. */
void chunk_writer_begin_row(struct chunk_writer *writer, struct bytes key);

/* The cell's value must be loaded. */
void chunk_writer_put_cell(struct chunk_writer *writer, const struct cell *cell);

/* Whether the open row has grown past MAX_ROW_SIZE. */
bool chunk_writer_row_is_too_large(const struct chunk_writer *writer);

/* A row without cells leaves no trace. */
void chunk_writer_commit_row(struct chunk_writer *writer);
void chunk_writer_discard_row(struct chunk_writer *writer);

/* How many bytes of `chunks` make the next response. It ends between rows and stays within
 * MAX_RESPONSE_SIZE; where it cannot do both, `splits_rows` gives up the first. */
size_t chunks_response_size(struct bytes chunks, bool splits_rows);

#endif
