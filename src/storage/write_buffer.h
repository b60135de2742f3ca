/* write_buffer.h: everything that a run of entries changed. */
#ifndef ROWBOAT_STORAGE_WRITE_BUFFER_H
#define ROWBOAT_STORAGE_WRITE_BUFFER_H

#include "storage/erasures.h"
#include "storage/row_buffer.h"
#include "storage/state_buffer.h"

struct write_buffer {
    struct row_buffer rows;
    struct state_buffer state;
    struct erasures erasures;
    size_t log_size;
};

static inline size_t write_buffer_size(const struct write_buffer *buffer)
{
    return row_buffer_size(&buffer->rows) + buffer->state.size + buffer->erasures.arena.size;
}

/* Frees the contents, and leaves the buffer empty and usable. */
static inline void write_buffer_clear(struct write_buffer *buffer)
{
    row_buffer_free(&buffer->rows);
    state_buffer_free(&buffer->state);
    erasures_free(&buffer->erasures);
    *buffer = (struct write_buffer){.rows.seed = buffer->rows.seed};
}

#endif
