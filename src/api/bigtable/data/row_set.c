/* row_set.c: open and closed bounds become half-open ranges. */
#include "api/bigtable/data/row_set.h"

#include "api/bigtable/message.h"

bool row_key_check(struct bytes key, struct status *status)
{
    if (key.size == 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Row keys must be non-empty");
    }
    if (key.size > MAX_ROW_KEY_SIZE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Row key has %zu bytes; the limit is %zu",
                    key.size, MAX_ROW_KEY_SIZE);
    }
    return true;
}

/* Here and below, the open and the closed key of a bound share their storage. */
static struct bytes start_key(const Pb__RowRange *source)
{
    if (source->start_key_case == PB__ROW_RANGE__START_KEY__NOT_SET) {
        return BYTES_EMPTY;
    }
    return bytes_of_field(source->start_key_closed);
}

struct bytes row_range_end_key(const Pb__RowRange *source)
{
    if (source == NULL || source->end_key_case == PB__ROW_RANGE__END_KEY__NOT_SET) {
        return BYTES_EMPTY;
    }
    return bytes_of_field(source->end_key_open);
}

bool row_range_convert(const Pb__RowRange *source, struct arena *arena, struct key_range *range,
                       struct status *status)
{
    if (source == NULL) {
        *range = (struct key_range){0};
        return true;
    }
    struct bytes start = start_key(source);
    struct bytes end = row_range_end_key(source);
    bool start_is_open = source->start_key_case == PB__ROW_RANGE__START_KEY_START_KEY_OPEN;
    bool end_is_closed = source->end_key_case == PB__ROW_RANGE__END_KEY_END_KEY_CLOSED;

    int order = end.size == 0 ? -1 : bytes_compare(start, end);
    if (order > 0 || (order == 0 && start_is_open && end_is_closed)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "start_key must be less than end_key, but they are '%s' and '%s'",
                    bytes_quote(start).text, bytes_quote(end).text);
    }
    range->start = start_is_open ? key_successor(start, arena) : start;
    range->end = end_is_closed && end.size > 0 ? key_successor(end, arena) : end;
    return true;
}

bool row_set_convert(const Pb__RowSet *source, struct arena *arena, struct key_set *set,
                     struct status *status)
{
    size_t count = source == NULL ? 0 : source->n_row_keys + source->n_row_ranges;
    if (count == 0) {
        *set = key_set_of_ranges(ARENA_NEW(arena, struct key_range), 1);
        return true;
    }
    struct key_range *ranges = ARENA_ARRAY(arena, struct key_range, count);
    struct key_range *next = ranges;
    for (size_t index = 0; index < source->n_row_keys; index++) {
        struct bytes key = bytes_of_field(source->row_keys[index]);
        if (!row_key_check(key, status)) {
            return false;
        }
        *next++ = key_range_of_key(key, arena);
    }
    for (size_t index = 0; index < source->n_row_ranges; index++) {
        if (!row_range_convert(source->row_ranges[index], arena, next++, status)) {
            return false;
        }
    }
    *set = key_set_of_ranges(ranges, count);
    return true;
}
