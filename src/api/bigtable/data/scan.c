/* scan.c: one slice of a scan. It ends between rows, because a row is read atomically. */
#include "api/bigtable/data/scan.h"

#include "api/bigtable/data/chunks.h"
#include "api/bigtable/data/target.h"

/* A slice also ends after this long, since it may wait for the disk at every block. */
#define SLICE_TIME (MILLISECOND / 2)

/* Work is counted in cells, to bound a slice whose filter lets little through. */
enum {
    SLICE_WORK = 16384,
    WORK_PER_CLOCK_READING = 128,
    ROW_WORK = 2,
    SEEK_WORK = 32,
    VALUE_BYTES_PER_WORK = 64,
    FILTER_COST_PER_WORK = 2,
};

struct slice {
    struct scan *scan;
    struct chunk_writer writer;
    size_t full_size; /* Of the writer's output. */
    struct store *store;
    const struct table *table;
    struct runtime *runtime;
    int64_t now;
    uint64_t work;
    uint64_t timed_work;   /* When the clock was last read. */
    int64_t first_reading; /* Of the clock. Both are 0 until there is one. */
    int64_t last_reading;
};

/* Stands between a row and the filter, to count what the filter looks at. */
struct counted_source {
    struct cell_source base;
    struct cell_source *row;
    uint64_t cell_count;
    uint64_t value_size;
};

static struct counted_source *counted(struct cell_source *source)
{
    return CONTAINER_OF(source, struct counted_source, base);
}

static const struct cell *counted_next(struct cell_source *source)
{
    struct counted_source *counter = counted(source);
    const struct cell *cell = counter->row->next(counter->row);
    if (cell != NULL) {
        counter->cell_count++;
        counter->value_size += cell->value.size;
    }
    return cell;
}

static void counted_skip_column(struct cell_source *source)
{
    struct cell_source *row = counted(source)->row;
    row->skip_column(row);
}

static void counted_seek(struct cell_source *source, struct bytes family, struct bytes qualifier)
{
    struct cell_source *row = counted(source)->row;
    row->seek(row, family, qualifier);
}

static void counted_rewind(struct cell_source *source)
{
    struct cell_source *row = counted(source)->row;
    row->rewind(row);
}

static struct bytes counted_load_value(struct cell_source *source)
{
    struct cell_source *row = counted(source)->row;
    return row->load_value(row);
}

static bool write_cell(void *writer, const struct cell *cell)
{
    chunk_writer_put_cell(writer, cell);
    return !chunk_writer_row_is_too_large(writer);
}

static void write_all_cells(struct chunk_writer *writer, struct cell_source *row)
{
    for (const struct cell *cell = row->next(row); cell != NULL; cell = row->next(row)) {
        struct cell loaded;
        if (cell->value.data == NULL && cell->value.size > 0) {
            loaded = *cell;
            loaded.value = row->load_value(row);
            cell = &loaded;
        }
        if (!write_cell(writer, cell)) {
            return;
        }
    }
}

/* Leaves the row open in the writer. */
static bool write_cells(struct slice *slice, struct bytes key, struct cell_source *row,
                        uint64_t *seen_out, struct status *status)
{
    if (slice->scan->program == NULL) {
        write_all_cells(&slice->writer, row);
        *seen_out = slice->writer.cell_count;
        return true;
    }
    struct counted_source source = {
        .base = {counted_next, counted_skip_column, counted_seek, counted_rewind,
                 counted_load_value},
        .row = row,
    };
    struct filter_output output = {.emit = write_cell, .context = &slice->writer};
    bool ran = filter_run(slice->scan->program, key, &source.base, &slice->runtime->random, &output,
                          status);
    uint64_t input = source.cell_count + source.value_size / VALUE_BYTES_PER_WORK;
    slice->work += input * filter_cost(slice->scan->program) / FILTER_COST_PER_WORK;
    *seen_out = MAX(source.cell_count, slice->writer.cell_count); /* Interleaves repeat cells. */
    return ran;
}

static bool read_row(struct slice *slice, struct bytes key, struct cell_source *row,
                     struct status *status)
{
    struct scan *scan = slice->scan;
    struct chunk_writer *writer = &slice->writer;
    chunk_writer_begin_row(writer, key);
    uint64_t seen = 0;
    if (!write_cells(slice, key, row, &seen, status)) {
        return false;
    }
    if (chunk_writer_row_is_too_large(writer)) {
        chunk_writer_discard_row(writer);
        scan->met_large_row = true;
        buffer_assign(&scan->last_key, key);
        return true;
    }
    chunk_writer_commit_row(writer);
    slice->work += ROW_WORK + seen;
    scan->counts.rows_seen += seen > 0;
    scan->counts.cells_seen += seen;
    scan->counts.rows_returned += writer->cell_count > 0;
    scan->counts.cells_returned += writer->cell_count;
    return true;
}

/* Reads the clock only now and then, and in a small read never. */
static bool is_out_of_time(struct slice *slice)
{
    if (slice->work >= slice->timed_work + WORK_PER_CLOCK_READING) {
        slice->timed_work = slice->work;
        slice->last_reading = runtime_now(slice->runtime);
        if (slice->first_reading == 0) {
            slice->first_reading = slice->last_reading;
        }
    }
    return slice->last_reading - slice->first_reading >= SLICE_TIME;
}

static bool slice_is_over(struct slice *slice)
{
    return scan_is_finished(slice->scan) || slice->work >= SLICE_WORK ||
           slice->writer.output->size >= slice->full_size || is_out_of_time(slice);
}

/* What is left of the current range. It borrows `last_key`, and may be empty. */
static struct key_range rest_of_range(struct scan *scan)
{
    struct key_range range = scan->rows.ranges[scan->reversed ? scan->rows.count - 1 : 0];
    if (scan->last_key.size > 0 && scan->reversed) {
        range.end = buffer_bytes(&scan->last_key);
    } else if (scan->last_key.size > 0) {
        *buffer_reserve(&scan->last_key, 1) = '\0';
        range.start = bytes_of(scan->last_key.data, scan->last_key.size + 1);
    }
    return range;
}

static bool read_one_key(struct slice *slice, struct bytes key, struct status *status)
{
    struct cell_source *row = store_read_row(slice->store, slice->table, key, slice->now);
    return read_row(slice, key, row, status);
}

/* Stops at the end of the range, leaving `last_key` empty, or at the end of the slice. */
static bool read_range(struct slice *slice, struct key_range range, struct status *status)
{
    struct scan *scan = slice->scan;
    store_begin_scan(slice->store, slice->table, range, scan->reversed, slice->now);
    scan->last_key.size = 0;
    struct bytes key;
    struct cell_source *row = NULL;
    while ((row = store_next_row(slice->store, &key)) != NULL) {
        if (!read_row(slice, key, row, status)) {
            return false;
        }
        if (slice_is_over(slice)) {
            buffer_assign(&scan->last_key, key);
            break;
        }
    }
    return true;
}

static bool read_current_range(struct slice *slice, struct status *status)
{
    struct scan *scan = slice->scan;
    struct key_range range = rest_of_range(scan);
    slice->work += SEEK_WORK;
    if (key_range_is_empty(range)) {
        scan->last_key.size = 0;
        return true;
    }
    if (scan->last_key.size == 0 && key_range_is_one_key(range)) {
        return read_one_key(slice, range.start, status);
    }
    return read_range(slice, range, status);
}

bool scan_slice(struct scan *scan, struct node *node, size_t size, struct buffer *chunks,
                struct status *status)
{
    struct slice slice = {
        .scan = scan,
        .writer = {.output = chunks},
        .full_size = chunks->size + size,
        .store = node_store(node),
        .runtime = node_runtime(node),
        .now = node_time(node),
    };
    if (!target_find_again(node, scan->table_id, &slice.table, status)) {
        return false;
    }
    while (!slice_is_over(&slice)) {
        if (!read_current_range(&slice, status)) {
            return false;
        }
        if (scan->last_key.size == 0) {
            scan_drop_ranges(scan, 1);
        }
    }
    return true;
}

void scan_drop_ranges(struct scan *scan, size_t count)
{
    scan->rows.count -= count;
    if (!scan->reversed) {
        scan->rows.ranges += count;
    }
}

bool scan_is_finished(const struct scan *scan)
{
    return scan->rows.count == 0 || scan->met_large_row ||
           (scan->row_limit > 0 && scan->counts.rows_returned >= scan->row_limit);
}

void scan_free(struct scan *scan)
{
    filter_program_free(scan->program);
    buffer_free(&scan->last_key);
}
