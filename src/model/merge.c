#include "model/merge.h"

#include "base/assert.h"

static void start_pass(struct merge *merge)
{
    for (size_t index = 0; index < merge->source_count; index++) {
        merge->heads[index] = merge->sources[index]->next(merge->sources[index]);
    }
    merge->taken_from = merge->source_count;
    merge->family_key.size = 0;
    merge->qualifier.size = 0;
    merge->family_number = 0;
    merge->column_number = 0;
    merge->row_floor = 0;
    merge->family_floor = 0;
    merge->reach.count = 0;
    merge->cell_has_value = false;
}

void merge_begin(struct merge *merge, struct item_source *const *sources, size_t source_count,
                 const struct merge_rules *rules)
{
    ASSERT(source_count <= MERGE_MAX_SOURCES);
    for (size_t index = 0; index < source_count; index++) {
        merge->sources[index] = sources[index];
    }
    merge->source_count = source_count;
    merge->rules = *rules;
    merge->left_out_count = 0;
    start_pass(merge);
}

void merge_rewind(struct merge *merge)
{
    for (size_t index = 0; index < merge->source_count; index++) {
        merge->sources[index]->rewind(merge->sources[index]);
    }
    start_pass(merge);
}

void merge_free(struct merge *merge)
{
    buffer_free(&merge->family_key);
    buffer_free(&merge->qualifier);
    buffer_free(&merge->target);
    reach_free(&merge->reach);
    accumulator_free(&merge->accumulator);
}

/* The first item that has not been taken, and its source. A source moves on only now, which keeps
 * the item that was taken before valid for as long as possible. */
static const struct item *peek(struct merge *merge, size_t *source_out)
{
    size_t spent = merge->taken_from;
    if (spent < merge->source_count) {
        merge->heads[spent] = merge->sources[spent]->next(merge->sources[spent]);
        merge->taken_from = merge->source_count;
    }
    const struct item *first = NULL;
    for (size_t index = 0; index < merge->source_count; index++) {
        const struct item *head = merge->heads[index];
        if (head != NULL && (first == NULL || item_compare(head, first) < 0)) {
            first = head;
            *source_out = index;
        }
    }
    return first;
}

static struct column current_column(const struct merge *merge)
{
    return (struct column){buffer_bytes(&merge->family_key), buffer_bytes(&merge->qualifier)};
}

static void enter_column(struct merge *merge, const struct column *column)
{
    if (!bytes_equal(column->family_key, buffer_bytes(&merge->family_key))) {
        buffer_assign(&merge->family_key, column->family_key);
        merge->family_number++;
        merge->family_floor = merge->row_floor;
    } else if (bytes_equal(column->qualifier, buffer_bytes(&merge->qualifier))) {
        return;
    }
    buffer_assign(&merge->qualifier, column->qualifier);
    merge->column_number++;
    merge->reach.count = 0;
    merge->cell_has_value = false;
}

static bool raise_floor(uint64_t *floor, uint64_t stamp)
{
    if (stamp <= *floor) {
        return false;
    }
    *floor = stamp;
    return true;
}

/* The first tombstone in a place has the highest stamp, but need not be the strongest there. */
static bool repeats_place(const struct merge *merge, const struct item *tombstone)
{
    return merge->reach.count > 0 && merge->last_reach_newest == tombstone->timestamp &&
           merge->last_reach_oldest == tombstone->oldest_timestamp;
}

static bool extend_reach(struct merge *merge, const struct item *tombstone)
{
    const struct reach_span *strongest = reach_strongest(&merge->reach, tombstone->timestamp);
    bool outdone = strongest != NULL && strongest->stamp >= tombstone->stamp &&
                   strongest->oldest_timestamp <= tombstone->oldest_timestamp;
    if (outdone || repeats_place(merge, tombstone) || tombstone->stamp <= merge->family_floor) {
        return false;
    }
    merge->last_reach_newest = tombstone->timestamp;
    merge->last_reach_oldest = tombstone->oldest_timestamp;
    reach_add(&merge->reach, (struct reach_span){tombstone->stamp, tombstone->oldest_timestamp});
    return true;
}

/* Returns whether the tombstone removes anything that earlier ones do not. */
static bool apply_tombstone(struct merge *merge, const struct item *tombstone)
{
    if (tombstone->kind == ITEM_ROW_TOMBSTONE) {
        return raise_floor(&merge->row_floor, tombstone->stamp);
    }
    if (tombstone->kind == ITEM_FAMILY_TOMBSTONE) {
        return raise_floor(&merge->family_floor, tombstone->stamp);
    }
    return extend_reach(merge, tombstone);
}

static bool is_deleted(struct merge *merge, const struct item *item)
{
    if (item->stamp < merge->family_floor) {
        return true;
    }
    if (merge->reach.count == 0) {
        return false;
    }
    const struct reach_span *strongest = reach_strongest(&merge->reach, item->timestamp);
    return strongest != NULL && item->stamp < strongest->stamp;
}

/* The first value in a cell has the highest stamp. */
static bool is_overwritten(struct merge *merge, const struct item *value)
{
    bool overwritten = merge->cell_has_value && merge->cell_timestamp == value->timestamp;
    merge->cell_has_value = true;
    merge->cell_timestamp = value->timestamp;
    return overwritten;
}

/* Takes an item that peek() returned, and says whether it belongs in the output. */
static bool take(struct merge *merge, const struct item *item, size_t source)
{
    merge->taken_from = source;
    enter_column(merge, &item->column);
    if (item_is_tombstone(item)) {
        return apply_tombstone(merge, item) &&
               !horizon_covers(merge->rules.forget_tombstones, item->stamp);
    }
    return !is_deleted(merge, item) && (item->kind == ITEM_INPUT || !is_overwritten(merge, item));
}

static bool folds_into(struct merge *merge, const struct item *item, const struct item *folded)
{
    return item != NULL && item_compare_places(item, folded) == 0 &&
           item->aggregator == folded->aggregator && !is_deleted(merge, item) &&
           horizon_covers(merge->rules.fold_inputs, item->stamp);
}

static const struct item *fold(struct merge *merge, const struct item *first)
{
    struct item *folded = &merge->folded;
    *folded = *first;
    folded->column = current_column(merge);
    accumulator_start(&merge->accumulator, first->aggregator);
    accumulator_add(&merge->accumulator, first->value);

    size_t source = 0;
    const struct item *item = peek(merge, &source);
    for (; folds_into(merge, item, folded); item = peek(merge, &source)) {
        accumulator_add(&merge->accumulator, item->value);
        merge->taken_from = source;
        merge->left_out_count++;
    }
    folded->value = accumulator_finish(&merge->accumulator);
    return folded;
}

const struct item *merge_next(struct merge *merge)
{
    size_t source = 0;
    for (const struct item *item; (item = peek(merge, &source)) != NULL;) {
        if (take(merge, item, source)) {
            bool foldable =
                item->kind == ITEM_INPUT && horizon_covers(merge->rules.fold_inputs, item->stamp);
            return foldable ? fold(merge, item) : item;
        }
        merge->left_out_count++;
        if (item->value_id != 0 && merge->rules.discard != NULL) {
            merge->rules.discard(merge->rules.context, item);
        }
    }
    return NULL;
}

static void seek_sources(struct merge *merge, const struct column *column)
{
    for (size_t index = 0; index < merge->source_count; index++) {
        const struct item *head = merge->heads[index];
        if (head != NULL && column_compare(&head->column, column) < 0) {
            merge->heads[index] = merge->sources[index]->seek(merge->sources[index], column);
        }
    }
}

/* Goes by way of the start of the row and of the family, where their tombstones are. */
static void seek_target(struct merge *merge, size_t family_size)
{
    struct bytes names = buffer_bytes(&merge->target);
    struct column family_start = {bytes_of(names.data, family_size), BYTES_EMPTY};
    struct column target = {family_start.family_key, bytes_skip(names, family_size)};

    size_t source = 0;
    for (const struct item *item; (item = peek(merge, &source)) != NULL;) {
        if (column_compare(&item->column, &target) >= 0) {
            return;
        }
        if (item->kind <= ITEM_FAMILY_TOMBSTONE) {
            take(merge, item, source);
        } else {
            bool in_family = bytes_equal(item->column.family_key, target.family_key);
            seek_sources(merge, in_family ? &target : &family_start);
        }
    }
}

static void set_target(struct merge *merge, const struct column *column)
{
    buffer_assign(&merge->target, column->family_key);
    buffer_append(&merge->target, column->qualifier);
}

void merge_seek(struct merge *merge, const struct column *column)
{
    set_target(merge, column);
    seek_target(merge, column->family_key.size);
}

void merge_skip_column(struct merge *merge)
{
    struct column column = current_column(merge);
    set_target(merge, &column);
    buffer_put_byte(&merge->target, 0);
    seek_target(merge, column.family_key.size);
}
