/* typed_condition.c: evaluating and encoding conditions.
 *
 * A condition is its kind, and then either its child count and children, or its column, constant,
 * accepted relations and `latest_only`. The command that holds it carries the version. */
#include "model/typed_condition.h"

bool typed_condition_holds(const struct typed_condition *condition, comparison_judge *judge,
                           void *row)
{
    if (condition->kind == CONDITION_COMPARE) {
        return judge(condition, row);
    }
    bool decisive = condition->kind != CONDITION_ALL;
    for (size_t index = 0; index < condition->child_count; index++) {
        if (typed_condition_holds(&condition->children[index], judge, row) == decisive) {
            return condition->kind == CONDITION_ANY;
        }
    }
    return condition->kind != CONDITION_ANY;
}

static enum relation relate(const struct typed_value *value, struct typed_value constant)
{
    if (value == NULL) {
        return RELATION_MISSING;
    }
    if (value->type != constant.type) {
        return RELATION_OTHER_TYPE;
    }
    int order = typed_value_compare(*value, constant);
    if (order == 0) {
        return RELATION_EQUAL;
    }
    return order < 0 ? RELATION_LESS : RELATION_GREATER;
}

bool typed_comparison_accepts(const struct typed_condition *comparison,
                              const struct typed_value *value)
{
    return (comparison->accepted & relate(value, typed_value_decode(comparison->constant))) != 0;
}

bool typed_comparison_holds(const struct typed_condition *comparison, struct typed_cells versions)
{
    if (versions.count == 0) {
        return typed_comparison_accepts(comparison, NULL);
    }
    size_t count = comparison->latest_only ? 1 : versions.count;
    for (size_t index = 0; index < count; index++) {
        if (typed_comparison_accepts(comparison, &versions.cells[index].value)) {
            return true;
        }
    }
    return false;
}

void typed_condition_encode(const struct typed_condition *condition, struct buffer *output)
{
    buffer_put_varint(output, condition->kind);
    if (condition->kind == CONDITION_COMPARE) {
        buffer_put_bytes(output, condition->column);
        buffer_put_bytes(output, condition->constant);
        buffer_put_byte(output, (uint8_t)condition->accepted);
        buffer_put_byte(output, condition->latest_only);
        return;
    }
    buffer_put_varint(output, condition->child_count);
    for (size_t index = 0; index < condition->child_count; index++) {
        typed_condition_encode(&condition->children[index], output);
    }
}

/* `spare` counts down the nodes that the tree may still gain. */
static struct typed_condition decode_node(struct reader *reader, struct arena *arena, size_t *spare)
{
    struct typed_condition condition = {
        .kind = (enum condition_kind)reader_bounded(reader, CONDITION_LAST),
    };
    if (condition.kind == CONDITION_COMPARE) {
        condition.column = reader_bytes(reader);
        condition.constant = reader_bytes(reader);
        condition.accepted = reader_byte(reader);
        condition.latest_only = reader_byte(reader) != 0;
        return condition;
    }
    condition.child_count = reader_bounded(reader, *spare);
    *spare -= condition.child_count;
    struct typed_condition *children =
        ARENA_ARRAY(arena, struct typed_condition, condition.child_count);
    for (size_t index = 0; index < condition.child_count; index++) {
        children[index] = decode_node(reader, arena, spare);
    }
    condition.children = children;
    return condition;
}

struct typed_condition typed_condition_decode(struct reader *reader, struct arena *arena)
{
    size_t spare = CONDITION_MAX_NODES - 1;
    return decode_node(reader, arena, &spare);
}
