#include "api/tablestore/filters.h"

#include "api/bigtable/message.h"
#include "api/tablestore/errors.h"
#include "api/tablestore/plain_buffer.h"
#include "api/tablestore/text.h"

static const unsigned ACCEPTED_RELATIONS[] = {
    [OTS__COMPARATOR_TYPE__CT_EQUAL] = RELATION_EQUAL,
    [OTS__COMPARATOR_TYPE__CT_NOT_EQUAL] = RELATION_LESS | RELATION_GREATER | RELATION_OTHER_TYPE,
    [OTS__COMPARATOR_TYPE__CT_GREATER_THAN] = RELATION_GREATER,
    [OTS__COMPARATOR_TYPE__CT_GREATER_EQUAL] = RELATION_GREATER | RELATION_EQUAL,
    [OTS__COMPARATOR_TYPE__CT_LESS_THAN] = RELATION_LESS,
    [OTS__COMPARATOR_TYPE__CT_LESS_EQUAL] = RELATION_LESS | RELATION_EQUAL,
};

struct parser {
    struct arena *arena;
    struct typed_cells key;
    size_t node_count;
};

struct typed_cells filters_find_column(struct typed_cells cells, struct bytes name)
{
    struct typed_cells found = {0};
    for (size_t index = 0; index < cells.count; index++) {
        if (bytes_equal(cells.cells[index].name, name) && found.count++ == 0) {
            found.cells = &cells.cells[index];
        }
    }
    return found;
}

static bool check_comparison(const Ots__SingleColumnValueFilter *filter, struct status *status)
{
    size_t comparator = (size_t)filter->comparator;
    if (comparator >= COUNT_OF(ACCEPTED_RELATIONS) || ACCEPTED_RELATIONS[comparator] == 0) {
        return error_unsupported("Comparators other than =, !=, >, >=, < and <=", status);
    }
    if (filter->value_trans_rule != NULL) {
        return error_unsupported("Regular expression filters", status);
    }
    return text_check_column_name(bytes_of_field(filter->column_name), status);
}

static bool parse_comparison(struct parser *parser, struct bytes encoded,
                             struct typed_condition *condition, struct status *status)
{
    const Ots__SingleColumnValueFilter *filter = message_unpack(
        &ots__single_column_value_filter__descriptor, encoded, parser->arena, status);
    struct typed_value constant;
    if (filter == NULL || !check_comparison(filter, status) ||
        !plain_buffer_decode_value(bytes_of_field(filter->column_value), &constant, status)) {
        return false;
    }
    *condition = (struct typed_condition){
        .kind = CONDITION_COMPARE,
        .column = bytes_of_field(filter->column_name),
        .constant = typed_value_encode(constant, parser->arena),
        .accepted = ACCEPTED_RELATIONS[filter->comparator] |
                    (filter->filter_if_missing ? 0 : RELATION_MISSING),
        .latest_only = filter->latest_version_only,
    };
    struct typed_cells known = filters_find_column(parser->key, condition->column);
    if (known.count > 0) {
        bool holds = typed_comparison_holds(condition, known);
        *condition = (struct typed_condition){.kind = holds ? CONDITION_ALL : CONDITION_ANY};
    }
    return true;
}

static bool parse_combinator(const Ots__CompositeColumnValueFilter *filter,
                             enum condition_kind *kind, struct status *status)
{
    switch (filter->combinator) {
    case OTS__LOGICAL_OPERATOR__LO_NOT:
        *kind = CONDITION_NONE;
        return filter->n_sub_filters == 1 ||
               FAIL_INVALID(status, "Invalid NOT operator: the number of sub-filters must be 1.");
    case OTS__LOGICAL_OPERATOR__LO_AND:
    case OTS__LOGICAL_OPERATOR__LO_OR:
        *kind = filter->combinator == OTS__LOGICAL_OPERATOR__LO_AND ? CONDITION_ALL : CONDITION_ANY;
        return filter->n_sub_filters > 1 ||
               FAIL_INVALID(status, "Invalid AND/OR operator: the number of sub-filters must be "
                                    "more than 1.");
    default:
        return FAIL_INVALID(status, "Invalid logical operator: %d.", filter->combinator);
    }
}

static bool parse_node(struct parser *parser, const Ots__Filter *filter,
                       struct typed_condition *condition, struct status *status);

static bool parse_composite(struct parser *parser, struct bytes encoded,
                            struct typed_condition *condition, struct status *status)
{
    const Ots__CompositeColumnValueFilter *filter = message_unpack(
        &ots__composite_column_value_filter__descriptor, encoded, parser->arena, status);
    if (filter == NULL || !parse_combinator(filter, &condition->kind, status)) {
        return false;
    }
    parser->node_count += filter->n_sub_filters;
    if (parser->node_count > CONDITION_MAX_NODES) {
        return FAIL_INVALID(status, "The count of filter exceeds the max: %d.",
                            CONDITION_MAX_NODES);
    }
    struct typed_condition *children =
        ARENA_ARRAY(parser->arena, struct typed_condition, filter->n_sub_filters);
    condition->children = children;
    condition->child_count = filter->n_sub_filters;
    for (size_t index = 0; index < filter->n_sub_filters; index++) {
        if (!parse_node(parser, filter->sub_filters[index], &children[index], status)) {
            return false;
        }
    }
    return true;
}

static bool parse_node(struct parser *parser, const Ots__Filter *filter,
                       struct typed_condition *condition, struct status *status)
{
    switch (filter->type) {
    case OTS__FILTER_TYPE__FT_SINGLE_COLUMN_VALUE:
        return parse_comparison(parser, bytes_of_field(filter->filter), condition, status);
    case OTS__FILTER_TYPE__FT_COMPOSITE_COLUMN_VALUE:
        return parse_composite(parser, bytes_of_field(filter->filter), condition, status);
    default:
        return FAIL_INVALID(status, "A filter of type %d is not allowed here.", filter->type);
    }
}

bool filters_parse_condition(struct bytes encoded, struct typed_cells key, struct arena *arena,
                             struct typed_condition *condition, struct status *status)
{
    const Ots__Filter *filter = message_unpack(&ots__filter__descriptor, encoded, arena, status);
    struct parser parser = {.arena = arena, .key = key, .node_count = 1};
    *condition = (struct typed_condition){0};
    return filter != NULL && parse_node(&parser, filter, condition, status);
}

static bool parse_pagination(struct bytes encoded, struct arena *arena, struct read_filter *filter,
                             struct status *status)
{
    const Ots__ColumnPaginationFilter *page =
        message_unpack(&ots__column_pagination_filter__descriptor, encoded, arena, status);
    if (page == NULL) {
        return false;
    }
    filter->column_offset = (size_t)page->offset;
    filter->column_limit = (size_t)page->limit;
    return (page->offset >= 0 && page->limit > 0) ||
           FAIL_INVALID(status, "Column pagination needs an offset of 0 or more, and a limit of 1 "
                                "or more.");
}

bool filters_parse_read_filter(struct bytes encoded, struct arena *arena,
                               struct read_filter *filter, struct status *status)
{
    const Ots__Filter *root = message_unpack(&ots__filter__descriptor, encoded, arena, status);
    if (root == NULL) {
        return false;
    }
    *filter = (struct read_filter){0};
    if (root->type == OTS__FILTER_TYPE__FT_COLUMN_PAGINATION) {
        return parse_pagination(bytes_of_field(root->filter), arena, filter, status);
    }
    struct parser parser = {.arena = arena, .node_count = 1};
    return parse_node(&parser, root, &filter->condition, status);
}
