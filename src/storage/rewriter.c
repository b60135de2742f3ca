#include "storage/rewriter.h"

#include "storage/keys.h"
#include "storage/large_values.h"
#include "storage/stored_row.h"

#define SMALL_SEGMENT_SIZE (KIB / 2) /* Joins the next one. */
#define LARGE_SEGMENT_SIZE (2 * KIB) /* Is divided when it is next changed. */
#define FULL_SEGMENT_SIZE (3 * KIB)  /* Takes no more items. */

/* A row's changes, given out one segment at a time. */
struct change_feed {
    struct item_source source;
    struct item_source *changes; /* NULL when they have ended. */
    const struct item *waiting;  /* Belongs to a later segment. */
    struct buffer reach_end;     /* Of all the tombstones so far. */
};

/* The segment that is being written. */
struct output {
    struct buffer key;
    struct buffer fragment;
    struct fragment_writer writer;
    uint64_t unsettled_stamp;
    uint64_t outside_size;
    size_t cut_size;
    bool was_cut;
};

struct rewriter {
    struct database *database;
    const struct horizon *horizon;
    const struct erasures *erasures;
    struct bytes dropped_family;
    struct editor *editor;
    struct merge merge;

    struct buffer row;
    uint64_t erased_floor;
    struct erasure_source erasure;
    struct change_feed feed;
    struct buffer start; /* Of the segment that is being merged. */
    struct buffer end;   /* The start of the row's next segment, or empty. */
    /* Fragments of the tombstones that reach into this segment, and into the next. */
    struct buffer carried_in;
    struct buffer carried_out;
    struct fragment_writer carrier;
    struct output output;

    struct buffer position;
    struct buffer block_end;
};

static struct bytes position_of(struct rewriter *rewriter, const struct item *item)
{
    return key_of_item(&rewriter->position, buffer_bytes(&rewriter->row), item);
}

static struct bytes reach_end_of(struct rewriter *rewriter, const struct item *tombstone)
{
    return key_past_reach(&rewriter->position, buffer_bytes(&rewriter->row), tombstone);
}

static bool is_last_segment(const struct rewriter *rewriter)
{
    return rewriter->end.size == 0;
}

static bool is_past_segment(const struct rewriter *rewriter, struct bytes key)
{
    return bytes_compare(key, buffer_bytes(&rewriter->end)) > 0;
}

static const struct item *next_change(struct item_source *source)
{
    struct rewriter *rewriter = CONTAINER_OF(source, struct rewriter, feed.source);
    struct change_feed *feed = &rewriter->feed;
    const struct item *item = feed->waiting ? feed->waiting : feed->changes->next(feed->changes);
    feed->waiting = NULL;
    if (item == NULL) {
        feed->changes = NULL;
    }
    if (item == NULL || is_last_segment(rewriter)) {
        return item;
    }
    if (!key_is_before(position_of(rewriter, item), buffer_bytes(&rewriter->end))) {
        feed->waiting = item;
        return NULL;
    }
    if (item_is_tombstone(item)) {
        struct bytes reach_end = reach_end_of(rewriter, item);
        if (bytes_compare(reach_end, buffer_bytes(&feed->reach_end)) > 0) {
            buffer_assign(&feed->reach_end, reach_end);
        }
    }
    return item;
}

struct rewriter *rewriter_create(struct editor *editor, const struct horizon *horizon,
                                 const struct erasures *erasures)
{
    struct rewriter *rewriter = NEW(struct rewriter);
    rewriter->editor = editor;
    rewriter->database = editor->database;
    rewriter->horizon = horizon;
    rewriter->erasures = erasures;
    rewriter->feed.source.next = next_change; /* A flush never seeks or rewinds. */
    return rewriter;
}

void rewriter_destroy(struct rewriter *rewriter)
{
    struct buffer *buffers[] = {
        &rewriter->row,        &rewriter->feed.reach_end,  &rewriter->start,
        &rewriter->end,        &rewriter->carried_in,      &rewriter->carried_out,
        &rewriter->output.key, &rewriter->output.fragment, &rewriter->position,
        &rewriter->block_end,
    };
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        buffer_free(buffers[index]);
    }
    erasure_source_free(&rewriter->erasure);
    merge_free(&rewriter->merge);
    free(rewriter);
}

static void end_output(struct rewriter *rewriter)
{
    struct output *output = &rewriter->output;
    if (output->fragment.size > 0) {
        struct segment segment = {
            .key = buffer_bytes(&output->key),
            .unsettled_stamp = output->unsettled_stamp,
            .outside_size = output->outside_size,
            .fragment = buffer_bytes(&output->fragment),
        };
        editor_put(rewriter->editor, &segment);
    }
    output->fragment.size = 0;
}

static void begin_output(struct output *output, struct bytes key, bool was_cut)
{
    buffer_assign(&output->key, key);
    output->writer = fragment_writer_of(&output->fragment);
    output->unsettled_stamp = 0;
    output->outside_size = 0;
    output->was_cut = was_cut;
}

/* Inputs can share a position, and no two segments may. */
static void cut_output_before(struct rewriter *rewriter, const struct item *item)
{
    struct bytes position = position_of(rewriter, item);
    if (!bytes_equal(position, buffer_bytes(&rewriter->output.key)) &&
        key_is_before(position, buffer_bytes(&rewriter->end))) {
        end_output(rewriter);
        begin_output(&rewriter->output, position, true);
    }
}

static void write_item(struct rewriter *rewriter, const struct item *item)
{
    struct output *output = &rewriter->output;
    if (output->fragment.size >= output->cut_size + output->key.size) {
        cut_output_before(rewriter, item);
    }
    struct item moved;
    if (item->kind == ITEM_VALUE && item->value_id == 0 && item->value.size >= LARGE_VALUE_SIZE) {
        moved = *item;
        moved.value_id = large_value_store(rewriter->database, item->value);
        item = &moved;
    }
    if (item->value_id != 0) {
        output->outside_size += item->value.size;
    }
    if (item->kind != ITEM_VALUE && !horizon_covers(rewriter->horizon, item->stamp)) {
        output->unsettled_stamp = lower_unsettled(output->unsettled_stamp, item->stamp);
    }
    fragment_put(&output->writer, item);
}

/* The merge is not asked to forget tombstones, because even those must first be carried on. */
static void take_tombstone(struct rewriter *rewriter, const struct item *tombstone)
{
    if (tombstone->kind == ITEM_ROW_TOMBSTONE && tombstone->stamp == rewriter->erased_floor) {
        return;
    }
    if (!is_last_segment(rewriter) &&
        is_past_segment(rewriter, reach_end_of(rewriter, tombstone))) {
        fragment_put(&rewriter->carrier, tombstone);
    }
    if (!horizon_covers(rewriter->horizon, tombstone->stamp) &&
        bytes_compare(position_of(rewriter, tombstone), buffer_bytes(&rewriter->start)) >= 0) {
        write_item(rewriter, tombstone);
    }
}

static void discard_item(void *context, const struct item *item)
{
    struct rewriter *rewriter = context;
    if (item->value_id != 0) {
        large_value_delete(rewriter->database, item);
    }
}

static void take_item(struct rewriter *rewriter, const struct item *item)
{
    if (rewriter->dropped_family.size > 0 &&
        bytes_equal(item->column.family_key, rewriter->dropped_family)) {
        discard_item(rewriter, item);
    } else if (item_is_tombstone(item)) {
        take_tombstone(rewriter, item);
    } else {
        write_item(rewriter, item);
    }
}

/* Takes the stored segment at `start`, which may not exist, and finds where it ends. */
static struct bytes take_stored_fragment(struct rewriter *rewriter)
{
    struct editor *editor = rewriter->editor;
    struct bytes fragment = BYTES_EMPTY;
    if (bytes_equal(editor_next_key(editor), buffer_bytes(&rewriter->start))) {
        fragment = editor_take(editor).fragment;
    }
    struct bytes next_key = editor_next_key(editor);
    bool row_goes_on = bytes_starts_with(next_key, buffer_bytes(&rewriter->row));
    buffer_assign(&rewriter->end, row_goes_on ? next_key : BYTES_EMPTY);
    return fragment;
}

/* Returns the tombstones that the last segment passed on, and starts collecting this one's. */
static struct bytes turn_over_carried(struct rewriter *rewriter)
{
    struct buffer spent = rewriter->carried_in;
    rewriter->carried_in = rewriter->carried_out;
    rewriter->carried_out = spent;
    rewriter->carried_out.size = 0;
    rewriter->carrier = fragment_writer_of(&rewriter->carried_out);
    return buffer_bytes(&rewriter->carried_in);
}

static void merge_segment(struct rewriter *rewriter)
{
    struct fragment_reader stored;
    struct fragment_reader carried;
    fragment_reader_init(&stored, take_stored_fragment(rewriter));
    fragment_reader_init(&carried, turn_over_carried(rewriter));
    rewriter->output.cut_size = stored.whole.size < LARGE_SEGMENT_SIZE
                                    ? FULL_SEGMENT_SIZE
                                    : MIN(stored.whole.size / 3 * 2, FULL_SEGMENT_SIZE);

    struct item_source *sources[MERGE_MAX_SOURCES];
    size_t count = 0;
    if (stored.whole.size > 0) {
        sources[count++] = &stored.source;
    }
    if (carried.whole.size > 0) {
        sources[count++] = &carried.source;
    }
    if (rewriter->feed.changes != NULL) {
        sources[count++] = &rewriter->feed.source;
    }
    if (rewriter->erased_floor != 0) {
        sources[count++] = erasure_source_begin(&rewriter->erasure, rewriter->erased_floor);
    }
    struct merge_rules rules = {
        .fold_inputs = rewriter->horizon, .discard = discard_item, .context = rewriter};
    merge_begin(&rewriter->merge, sources, count, &rules);
    for (const struct item *item; (item = merge_next(&rewriter->merge)) != NULL;) {
        take_item(rewriter, item);
    }
    stored_row_check_fragment(rewriter->database, &stored);
}

static bool output_is_small(const struct output *output)
{
    return output->fragment.size > 0 && output->fragment.size < SMALL_SEGMENT_SIZE &&
           !output->was_cut;
}

/* Moves `start` to the row's next segment that must be merged, if there is one. */
static bool advance(struct rewriter *rewriter)
{
    if (!is_last_segment(rewriter) && output_is_small(&rewriter->output)) {
        buffer_assign(&rewriter->start, buffer_bytes(&rewriter->end));
        return true;
    }
    end_output(rewriter);
    if (is_last_segment(rewriter)) {
        return false;
    }
    if (!is_past_segment(rewriter, buffer_bytes(&rewriter->feed.reach_end))) {
        if (rewriter->feed.waiting == NULL) {
            return false;
        }
        /* Only unsettled segments hold tombstones, which may reach the change. */
        editor_skip_settled(rewriter->editor, position_of(rewriter, rewriter->feed.waiting));
    }
    buffer_assign(&rewriter->start, editor_next_key(rewriter->editor));
    begin_output(&rewriter->output, buffer_bytes(&rewriter->start), false);
    return !rewriter->database->failed;
}

/* The editor stands just before `start`. */
static void rewrite_from(struct rewriter *rewriter, struct bytes row, struct bytes start,
                         struct item_source *changes)
{
    buffer_assign(&rewriter->row, row);
    buffer_assign(&rewriter->start, start);
    begin_output(&rewriter->output, start, false);
    rewriter->erased_floor = erasures_floor(rewriter->erasures, row);
    rewriter->feed.changes = changes;
    rewriter->feed.waiting = NULL;
    rewriter->feed.reach_end.size = 0;
    rewriter->carried_out.size = 0;
    do {
        merge_segment(rewriter);
    } while (advance(rewriter));
}

void rewriter_change_row(struct rewriter *rewriter, struct bytes row, struct item_source *changes)
{
    editor_seek(rewriter->editor, row);
    rewrite_from(rewriter, row, row, changes);
}

static void enter_block_at(struct rewriter *rewriter, struct bytes key)
{
    editor_seek(rewriter->editor, key);
    buffer_assign(&rewriter->block_end, editor_next_block_key(rewriter->editor));
}

/* Empty once the editor has left the block that it entered. */
static struct bytes next_key_in_block(const struct rewriter *rewriter)
{
    struct bytes key = editor_next_key(rewriter->editor);
    return key_is_before(key, buffer_bytes(&rewriter->block_end)) ? key : BYTES_EMPTY;
}

void rewriter_settle_block(struct rewriter *rewriter, struct bytes key)
{
    enter_block_at(rewriter, key);
    while (next_key_in_block(rewriter).size > 0) {
        struct segment segment = editor_peek(rewriter->editor);
        if (segment.unsettled_stamp != 0 &&
            horizon_covers(rewriter->horizon, segment.unsettled_stamp)) {
            rewrite_from(rewriter, key_row_part(segment.key), segment.key, NULL);
        } else {
            segment = editor_take(rewriter->editor);
            editor_put(rewriter->editor, &segment);
        }
    }
    editor_finish(rewriter->editor);
}

void rewriter_sweep_block(struct rewriter *rewriter, const struct erasure *erasure,
                          struct buffer *resume)
{
    enter_block_at(rewriter, buffer_bytes(resume));
    rewriter->dropped_family = erasure->family_key;
    for (struct bytes key; bytes_starts_with(key = next_key_in_block(rewriter), erasure->prefix);) {
        rewrite_from(rewriter, key_row_part(key), key, NULL);
    }
    rewriter->dropped_family = BYTES_EMPTY;
    struct bytes next_key = editor_next_key(rewriter->editor);
    buffer_assign(resume, bytes_starts_with(next_key, erasure->prefix) ? next_key : BYTES_EMPTY);
    editor_finish(rewriter->editor);
}
