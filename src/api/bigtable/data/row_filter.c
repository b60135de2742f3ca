/* row_filter.c: one model filter for each RowFilter, in a tree of the same shape. */
#include "api/bigtable/data/row_filter.h"

#include "api/bigtable/message.h"

_Static_assert(ROW_FILTER_MAX_DEPTH < (int)FILTER_MAX_DEPTH, "an authorized view adds a level");

struct conversion {
    struct arena *arena;
    struct status *status;
    int depth;
};

static bool convert(struct conversion conversion, const Pb__RowFilter *source,
                    struct filter *filter);

static bool convert_children(struct conversion conversion, enum filter_kind kind,
                             Pb__RowFilter *const *sources, size_t count, struct filter *filter)
{
    struct filter *children = ARENA_ARRAY(conversion.arena, struct filter, count);
    *filter = (struct filter){.kind = kind, .children = children, .child_count = count};
    conversion.depth++;
    for (size_t index = 0; index < count; index++) {
        if (sources[index] == NULL) {
            /* Of a condition: no predicate passes everything, and a missing branch nothing. */
            children[index].kind = index == 0 ? FILTER_PASS_ALL : FILTER_BLOCK_ALL;
        } else if (!convert(conversion, sources[index], &children[index])) {
            return false;
        }
    }
    return true;
}

static bool convert_condition(struct conversion conversion, const Pb__RowFilter__Condition *source,
                              struct filter *filter)
{
    Pb__RowFilter *parts[] = {source->predicate_filter, source->true_filter, source->false_filter};
    return convert_children(conversion, FILTER_CONDITION, parts, COUNT_OF(parts), filter);
}

static bool convert_flag(enum filter_kind kind, bool flag, const char *name, struct filter *filter,
                         struct status *status)
{
    filter->kind = kind;
    return flag || FAIL(status, STATUS_INVALID_ARGUMENT, "%s must be true if it is set", name);
}

/* The open and the closed value of a bound share their storage. */
static struct bound bound_of(bool closed, bool open, ProtobufCBinaryData value)
{
    if (!closed && !open) {
        return (struct bound){.kind = BOUND_NONE};
    }
    return (struct bound){closed ? BOUND_CLOSED : BOUND_OPEN, bytes_of_field(value)};
}

static struct filter column_range_filter(const Pb__ColumnRange *range)
{
    Pb__ColumnRange__StartQualifierCase start = range->start_qualifier_case;
    Pb__ColumnRange__EndQualifierCase end = range->end_qualifier_case;
    return (struct filter){
        .kind = FILTER_COLUMN_RANGE,
        .text = bytes_of_field(range->family_name),
        .start = bound_of(start == PB__COLUMN_RANGE__START_QUALIFIER_START_QUALIFIER_CLOSED,
                          start == PB__COLUMN_RANGE__START_QUALIFIER_START_QUALIFIER_OPEN,
                          range->start_qualifier_closed),
        .end = bound_of(end == PB__COLUMN_RANGE__END_QUALIFIER_END_QUALIFIER_CLOSED,
                        end == PB__COLUMN_RANGE__END_QUALIFIER_END_QUALIFIER_OPEN,
                        range->end_qualifier_closed),
    };
}

static struct filter value_range_filter(const Pb__ValueRange *range)
{
    Pb__ValueRange__StartValueCase start = range->start_value_case;
    Pb__ValueRange__EndValueCase end = range->end_value_case;
    return (struct filter){
        .kind = FILTER_VALUE_RANGE,
        .start = bound_of(start == PB__VALUE_RANGE__START_VALUE_START_VALUE_CLOSED,
                          start == PB__VALUE_RANGE__START_VALUE_START_VALUE_OPEN,
                          range->start_value_closed),
        .end = bound_of(end == PB__VALUE_RANGE__END_VALUE_END_VALUE_CLOSED,
                        end == PB__VALUE_RANGE__END_VALUE_END_VALUE_OPEN, range->end_value_closed),
    };
}

static struct filter timestamp_range_filter(const Pb__TimestampRange *range)
{
    return (struct filter){
        .kind = FILTER_TIMESTAMP_RANGE,
        .start_timestamp = range->start_timestamp_micros,
        .end_timestamp = range->end_timestamp_micros,
    };
}

static struct filter text_filter(enum filter_kind kind, ProtobufCBinaryData text)
{
    return (struct filter){.kind = kind, .text = bytes_of_field(text)};
}

static struct filter count_filter(enum filter_kind kind, int32_t count)
{
    return (struct filter){.kind = kind, .count = count};
}

/* The kinds that have no children, and whose arguments filter_compile() judges. */
static struct filter leaf_filter(const Pb__RowFilter *source)
{
    switch (source->filter_case) {
    case PB__ROW_FILTER__FILTER_ROW_KEY_REGEX_FILTER:
        return text_filter(FILTER_ROW_KEY_REGEX, source->row_key_regex_filter);
    case PB__ROW_FILTER__FILTER_FAMILY_NAME_REGEX_FILTER:
        return text_filter(FILTER_FAMILY_REGEX, source->family_name_regex_filter);
    case PB__ROW_FILTER__FILTER_COLUMN_QUALIFIER_REGEX_FILTER:
        return text_filter(FILTER_QUALIFIER_REGEX, source->column_qualifier_regex_filter);
    case PB__ROW_FILTER__FILTER_VALUE_REGEX_FILTER:
        return text_filter(FILTER_VALUE_REGEX, source->value_regex_filter);
    case PB__ROW_FILTER__FILTER_VALUE_BITMASK_FILTER:
        return text_filter(FILTER_VALUE_BITMASK, source->value_bitmask_filter->mask);
    case PB__ROW_FILTER__FILTER_APPLY_LABEL_TRANSFORMER:
        return text_filter(FILTER_APPLY_LABEL, source->apply_label_transformer);
    case PB__ROW_FILTER__FILTER_CELLS_PER_ROW_OFFSET_FILTER:
        return count_filter(FILTER_ROW_OFFSET, source->cells_per_row_offset_filter);
    case PB__ROW_FILTER__FILTER_CELLS_PER_ROW_LIMIT_FILTER:
        return count_filter(FILTER_ROW_LIMIT, source->cells_per_row_limit_filter);
    case PB__ROW_FILTER__FILTER_CELLS_PER_COLUMN_LIMIT_FILTER:
        return count_filter(FILTER_COLUMN_LIMIT, source->cells_per_column_limit_filter);
    case PB__ROW_FILTER__FILTER_COLUMN_RANGE_FILTER:
        return column_range_filter(source->column_range_filter);
    case PB__ROW_FILTER__FILTER_VALUE_RANGE_FILTER:
        return value_range_filter(source->value_range_filter);
    case PB__ROW_FILTER__FILTER_TIMESTAMP_RANGE_FILTER:
        return timestamp_range_filter(source->timestamp_range_filter);
    case PB__ROW_FILTER__FILTER_ROW_SAMPLE_FILTER:
        return (struct filter){.kind = FILTER_ROW_SAMPLE, .probability = source->row_sample_filter};
    default:
        return (struct filter){.kind = FILTER_PASS_ALL};
    }
}

static bool convert(struct conversion conversion, const Pb__RowFilter *source,
                    struct filter *filter)
{
    struct status *status = conversion.status;
    if (conversion.depth > ROW_FILTER_MAX_DEPTH) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The filter is nested too deeply; the limit is %d levels",
                    ROW_FILTER_MAX_DEPTH);
    }
    /* Taken for no filter, a newer kind would let everything through. */
    if (source->base.n_unknown_fields > 0) {
        return FAIL(status, STATUS_UNIMPLEMENTED, "RowFilter field %u is not supported",
                    source->base.unknown_fields[0].tag);
    }
    switch (source->filter_case) {
    case PB__ROW_FILTER__FILTER_CHAIN:
        return convert_children(conversion, FILTER_CHAIN, source->chain->filters,
                                source->chain->n_filters, filter);
    case PB__ROW_FILTER__FILTER_INTERLEAVE:
        return convert_children(conversion, FILTER_INTERLEAVE, source->interleave->filters,
                                source->interleave->n_filters, filter);
    case PB__ROW_FILTER__FILTER_CONDITION:
        return convert_condition(conversion, source->condition, filter);
    case PB__ROW_FILTER__FILTER_SINK:
        return convert_flag(FILTER_SINK, source->sink, "sink", filter, status);
    case PB__ROW_FILTER__FILTER_PASS_ALL_FILTER:
        return convert_flag(FILTER_PASS_ALL, source->pass_all_filter, "pass_all_filter", filter,
                            status);
    case PB__ROW_FILTER__FILTER_BLOCK_ALL_FILTER:
        return convert_flag(FILTER_BLOCK_ALL, source->block_all_filter, "block_all_filter", filter,
                            status);
    case PB__ROW_FILTER__FILTER_STRIP_VALUE_TRANSFORMER:
        return convert_flag(FILTER_STRIP_VALUE, source->strip_value_transformer,
                            "strip_value_transformer", filter, status);
    default:
        *filter = leaf_filter(source);
        return true;
    }
}

bool row_filter_convert(const Pb__RowFilter *source, struct arena *arena,
                        const struct filter **filter_out, struct status *status)
{
    if (source == NULL) {
        *filter_out = NULL;
        return true;
    }
    size_t size = protobuf_c_message_get_packed_size(&source->base);
    if (size > ROW_FILTER_MAX_SIZE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "The filter has %zu bytes; the limit is %zu",
                    size, ROW_FILTER_MAX_SIZE);
    }
    struct filter *filter = ARENA_NEW(arena, struct filter);
    *filter_out = filter;
    return convert((struct conversion){.arena = arena, .status = status, .depth = 1}, source,
                   filter);
}

static bool literal_of_pattern(struct bytes pattern, struct arena *arena, struct bytes *literal)
{
    struct buffer text = {0};
    bool is_literal = filter_pattern_is_literal(pattern, &text);
    if (is_literal) {
        *literal = arena_copy(arena, buffer_bytes(&text));
    }
    buffer_free(&text);
    return is_literal;
}

bool row_filter_names_family(const struct filter *filter, struct arena *arena, struct bytes *name)
{
    if (filter->kind == FILTER_COLUMN_RANGE) {
        *name = filter->text;
        return true;
    }
    return filter->kind == FILTER_FAMILY_REGEX && literal_of_pattern(filter->text, arena, name);
}

bool row_filter_names_qualifier(const struct filter *filter, struct arena *arena,
                                struct bytes *qualifier)
{
    if (filter->kind == FILTER_COLUMN_RANGE) {
        *qualifier = filter->start.value;
        return filter->start.kind == BOUND_CLOSED && filter->end.kind == BOUND_CLOSED &&
               bytes_equal(filter->start.value, filter->end.value);
    }
    return filter->kind == FILTER_QUALIFIER_REGEX &&
           literal_of_pattern(filter->text, arena, qualifier);
}

bool row_filter_check_families(const struct filter *filter, const struct table *table,
                               struct arena *arena, struct status *status)
{
    struct bytes name;
    if (row_filter_names_family(filter, arena, &name) && table_find_family(table, name) == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "Requested column family not found: '%s'",
                    bytes_quote(name).text);
    }
    for (size_t index = 0; index < filter->child_count; index++) {
        if (!row_filter_check_families(&filter->children[index], table, arena, status)) {
            return false;
        }
    }
    return true;
}
