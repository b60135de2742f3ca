#include "tests/storage/reference.h"

void reference_add(struct reference_row *row, const struct fact *fact)
{
    row->facts = memory_grow(row->facts, &row->capacity, row->count + 1, sizeof *fact);
    row->facts[row->count++] = *fact;
}

void reference_forget_after(struct reference_row *row, uint64_t entry)
{
    while (row->count > 0 && row->facts[row->count - 1].entry > entry) {
        row->count--;
    }
}

static bool deletes(const struct fact *tombstone, const struct fact *cell)
{
    if (tombstone->stamp <= cell->stamp) {
        return false;
    }
    if (tombstone->kind == ITEM_CELLS_TOMBSTONE) {
        return tombstone->family == cell->family && tombstone->qualifier == cell->qualifier &&
               tombstone->oldest_timestamp <= cell->timestamp &&
               cell->timestamp <= tombstone->timestamp;
    }
    return tombstone->kind == ITEM_ROW_TOMBSTONE || tombstone->family == cell->family;
}

static int compare_cells(const struct fact *left, const struct fact *right)
{
    if (left->family != right->family) {
        return COMPARE(left->family, right->family);
    }
    return left->qualifier != right->qualifier ? COMPARE(left->qualifier, right->qualifier)
                                               : COMPARE(right->timestamp, left->timestamp);
}

static int compare_facts(const void *left_pointer, const void *right_pointer)
{
    const struct fact *left = left_pointer;
    const struct fact *right = right_pointer;
    int order = compare_cells(left, right);
    return order != 0 ? order : COMPARE(right->stamp, left->stamp);
}

static struct reference_row survivors(const struct reference_row *row)
{
    struct reference_row tombstones = {0};
    for (size_t index = row->count; index-- > 0;) {
        if (row->facts[index].kind < ITEM_VALUE) {
            reference_add(&tombstones, &row->facts[index]);
        }
    }
    struct reference_row alive = {0};
    for (const struct fact *fact = row->facts; fact != row->facts + row->count; fact++) {
        bool gone = fact->kind < ITEM_VALUE;
        for (size_t index = 0; index < tombstones.count && !gone; index++) {
            gone = deletes(&tombstones.facts[index], fact);
        }
        if (!gone) {
            reference_add(&alive, fact);
        }
    }
    free(tombstones.facts);
    return alive;
}

struct reference_row reference_cells(const struct reference_row *row)
{
    struct reference_row cells = survivors(row);
    if (cells.count == 0) {
        return cells;
    }
    qsort(cells.facts, cells.count, sizeof *cells.facts, compare_facts);
    struct fact *last = cells.facts;
    for (const struct fact *fact = last + 1; fact < cells.facts + cells.count; fact++) {
        if (compare_cells(last, fact) != 0) {
            *++last = *fact;
        } else if (fact->kind == ITEM_INPUT) {
            last->amount += fact->amount;
        }
    }
    cells.count = (size_t)(last - cells.facts) + 1;
    return cells;
}
