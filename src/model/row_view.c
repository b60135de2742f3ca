#include "model/row_view.h"

#include "model/fragment.h"

static struct row_view *view_of(struct cell_source *source)
{
    return CONTAINER_OF(source, struct row_view, cells);
}

static void forget_position(struct row_view *view)
{
    view->family = NULL;
    view->item = NULL;
    view->cell.family_number = 0;
    view->cell.column_number = 0;
    view->ended = false;
}

static void skip_family(struct row_view *view, struct bytes family_key)
{
    struct buffer after = {0};
    buffer_append(&after, family_key);
    buffer_put_byte(&after, 0);
    merge_seek(&view->merge, &(struct column){buffer_bytes(&after), BYTES_EMPTY});
    buffer_free(&after);
}

/* Moves to the next cell of a family that exists, condemned or not. */
static bool advance(struct row_view *view)
{
    struct merge *merge = &view->merge;
    while (!view->ended && (view->item = merge_next(merge)) != NULL) {
        if (view->cell.family_number != merge->family_number) {
            view->cell.family_number = merge->family_number;
            view->family = table_find_family_by_key(view->table, view->item->column.family_key);
        }
        if (view->family == NULL) {
            skip_family(view, view->item->column.family_key);
            continue;
        }
        bool same_column = view->cell.column_number == merge->column_number;
        view->newer_count = same_column ? view->newer_count + 1 : 0;
        view->cell.column_number = merge->column_number;
        return true;
    }
    return false;
}

static bool is_condemned(const struct row_view *view)
{
    const struct gc_rule *rule = &view->family->gc_rule;
    return rule->kind != GC_RULE_KEEP_ALL &&
           gc_rule_condemned_from(rule, view->newer_count, view->item->timestamp) <= view->now;
}

static const struct cell *cells_next(struct cell_source *source)
{
    struct row_view *view = view_of(source);
    while (advance(view)) {
        if (is_condemned(view)) {
            merge_skip_column(&view->merge); /* Older versions are condemned too. */
            continue;
        }
        view->cell.family = view->family->name;
        view->cell.qualifier = view->item->column.qualifier;
        view->cell.timestamp = view->item->timestamp;
        view->cell.value = view->item->value;
        return &view->cell;
    }
    return NULL;
}

static void cells_skip_column(struct cell_source *source)
{
    merge_skip_column(&view_of(source)->merge);
}

static void cells_seek(struct cell_source *source, struct bytes family, struct bytes qualifier)
{
    struct row_view *view = view_of(source);
    for (size_t index = 0; index < view->table->family_count; index++) {
        const struct family *candidate = &view->table->families[index];
        int order = bytes_compare(candidate->name, family);
        if (order >= 0) {
            struct column column = {candidate->key, order == 0 ? qualifier : BYTES_EMPTY};
            merge_seek(&view->merge, &column);
            return;
        }
    }
    view->ended = true;
}

static void cells_rewind(struct cell_source *source)
{
    merge_rewind(&view_of(source)->merge);
    forget_position(view_of(source));
}

static struct bytes cells_load_value(struct cell_source *source)
{
    struct row_view *view = view_of(source);
    const struct item *item = view->item;
    return item->value_id == 0 ? item->value : view->load_value(view->context, item);
}

void row_view_init(struct row_view *view, value_loader *load_value, void *context)
{
    *view = (struct row_view){
        .cells = {cells_next, cells_skip_column, cells_seek, cells_rewind, cells_load_value},
        .load_value = load_value,
        .context = context,
    };
}

void row_view_free(struct row_view *view)
{
    merge_free(&view->merge);
}

void row_view_begin(struct row_view *view, const struct table *table,
                    struct item_source *const *sources, size_t source_count, int64_t now)
{
    /* A reader sees no tombstones, and one value for each aggregate cell. */
    static const struct horizon everything = {0};
    static const struct merge_rules rules = {.forget_tombstones = &everything,
                                             .fold_inputs = &everything};

    view->table = table;
    view->now = now;
    forget_position(view);
    merge_begin(&view->merge, sources, source_count, &rules);
}

/* Passes over the condemned end of a column, which starts at the current cell, and returns whether
 * a cell follows it. The tombstone takes effect just after the latest write that it removes: at a
 * fresh stamp it would also erase writes that have yet to arrive from other clusters. */
static bool condemn_column(struct row_view *view, struct buffer *qualifier,
                           struct fragment_writer *writer)
{
    buffer_assign(qualifier, view->item->column.qualifier);
    struct item tombstone = {
        .kind = ITEM_CELLS_TOMBSTONE,
        .column = {view->family->key, buffer_bytes(qualifier)},
        .timestamp = view->item->timestamp,
    };
    bool more = false;
    do {
        tombstone.oldest_timestamp = view->item->timestamp;
        tombstone.stamp = MAX(tombstone.stamp, stamp_just_after(view->item->stamp));
        more = advance(view);
    } while (more && view->newer_count > 0);
    fragment_put(writer, &tombstone);
    return more;
}

void row_view_condemn(struct row_view *view, struct buffer *fragment)
{
    struct fragment_writer writer = fragment_writer_of(fragment);
    struct buffer qualifier = {0};
    for (bool more = advance(view); more;) {
        if (view->family->gc_rule.kind == GC_RULE_KEEP_ALL) {
            skip_family(view, view->family->key);
        }
        more = is_condemned(view) ? condemn_column(view, &qualifier, &writer) : advance(view);
    }
    buffer_free(&qualifier);
}
