/* plain_buffer.h: the format in which Tablestore sends rows and keys. No I/O. */
#ifndef ROWBOAT_API_TABLESTORE_PLAIN_BUFFER_H
#define ROWBOAT_API_TABLESTORE_PLAIN_BUFFER_H

#include "base/buffer.h"
#include "base/reader.h"
#include "base/status.h"
#include "model/typed_value.h"

/* What a cell holds. The last three are numbered as they are sent. */
enum plain_content {
    PLAIN_NOTHING = 0,
    PLAIN_VALUE = 1,
    PLAIN_INF_MIN = 9,
    PLAIN_INF_MAX = 10,
    PLAIN_AUTO_INCREMENT = 11,
};

/* Numbered as they are sent, except that a put is not. */
enum plain_operation {
    PLAIN_PUT = 0,
    PLAIN_DELETE_ALL_VERSIONS = 1,
    PLAIN_DELETE_ONE_VERSION = 3,
    PLAIN_INCREMENT = 4,
};

struct plain_cell {
    struct bytes name;
    enum plain_content content;
    struct typed_value value; /* With PLAIN_VALUE. */
    enum plain_operation operation;
    bool has_timestamp;
    int64_t timestamp_millis;
};

struct plain_cells {
    const struct plain_cell *cells;
    size_t count;
};

struct plain_row {
    struct plain_cells key;
    struct plain_cells attributes;
    bool is_delete;
};

/* Decodes a buffer of exactly one row, and checks its checksums. The arrays live in `arena`, and
 * bytes are borrowed from the input. Fails with INVALID_ARGUMENT. */
bool plain_buffer_decode(struct bytes encoded, struct arena *arena, struct plain_row *row,
                         struct status *status);

/* The same for a buffer of many rows, one at a time, while the reader has more. */
struct reader plain_buffer_open(struct bytes encoded);
bool plain_buffer_next_row(struct reader *reader, struct arena *arena, struct plain_row *row,
                           struct status *status);

/* The same for a value alone, as filters hold it. */
bool plain_buffer_decode_value(struct bytes encoded, struct typed_value *value,
                               struct status *status);

/* Appends one row to a buffer that holds only rows, and starts the buffer if it is empty. */
struct plain_writer {
    struct buffer *output;
    uint8_t row_checksum;
    bool has_attributes;
};

/* An attribute is written with its value, whatever its `content` says. */
struct plain_writer plain_writer_begin(struct buffer *output, struct typed_cells key);
void plain_writer_add(struct plain_writer *writer, const struct plain_cell *attribute);
void plain_writer_end(struct plain_writer *writer);

/* All three steps, for a row that was read or written. */
void plain_buffer_put_result(struct buffer *output, struct typed_cells key,
                             struct typed_cells attributes);

#endif
