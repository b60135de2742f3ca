/* family.c: the model gets the rule and the aggregator; the message is kept for reporting. */
#include "api/bigtable/admin/family.h"

#include "api/bigtable/admin/update_mask.h"

#define MAX_AGE_GROWTH (90 * DAY)
#define MAX_DURATION_SECONDS INT64_C(315576000000) /* Protocol Buffers' own limit. */
#define NANOS_PER_SECOND 1000000000

enum {
    MAX_GC_RULE_SIZE = 500
};

enum {
    FIELD_GC_RULE = 1 << 0,
    FIELD_VALUE_TYPE = 1 << 1,
};

static const struct mask_path family_paths[] = {
    {"gc_rule", FIELD_GC_RULE},
    {"value_type", FIELD_VALUE_TYPE},
    {NULL, 0},
};

static bool convert_age(const Pb__Duration *age, int64_t *micros_out, struct status *status)
{
    bool in_range = age->seconds >= 0 && age->seconds <= MAX_DURATION_SECONDS && age->nanos >= 0 &&
                    age->nanos < NANOS_PER_SECOND;
    *micros_out = in_range ? age->seconds * SECOND + age->nanos / 1000 : 0;
    return *micros_out >= MILLISECOND ||
           FAIL(status, STATUS_INVALID_ARGUMENT,
                "max_age must be from one millisecond to 10,000 years");
}

static bool convert_rule(const Admin__GcRule *message, struct arena *arena, struct gc_rule *rule,
                         struct status *status);

static bool convert_children(Admin__GcRule *const *messages, size_t count, struct arena *arena,
                             struct gc_rule *rule, struct status *status)
{
    struct gc_rule *children = ARENA_ARRAY(arena, struct gc_rule, count);
    rule->children = children;
    rule->child_count = count;
    for (size_t index = 0; index < count; index++) {
        if (!convert_rule(messages[index], arena, &children[index], status)) {
            return false;
        }
    }
    return true;
}

static bool convert_rule(const Admin__GcRule *message, struct arena *arena, struct gc_rule *rule,
                         struct status *status)
{
    switch (message->rule_case) {
    case ADMIN__GC_RULE__RULE_MAX_NUM_VERSIONS:
        rule->kind = GC_RULE_MAX_VERSIONS;
        rule->limit = message->max_num_versions;
        return rule->limit > 0 ||
               FAIL(status, STATUS_INVALID_ARGUMENT, "max_num_versions must be positive");
    case ADMIN__GC_RULE__RULE_MAX_AGE:
        rule->kind = GC_RULE_MAX_AGE;
        return convert_age(message->max_age, &rule->limit, status);
    case ADMIN__GC_RULE__RULE_INTERSECTION:
        rule->kind = GC_RULE_INTERSECTION;
        return convert_children(message->intersection->rules, message->intersection->n_rules, arena,
                                rule, status);
    case ADMIN__GC_RULE__RULE_UNION:
        rule->kind = GC_RULE_UNION;
        return convert_children(message->union_->rules, message->union_->n_rules, arena, rule,
                                status);
    default:
        rule->kind = GC_RULE_KEEP_ALL;
        return true;
    }
}

static bool set_rule(struct family *family, const Admin__GcRule *message, struct arena *arena,
                     struct status *status)
{
    family->gc_rule = (struct gc_rule){.kind = GC_RULE_KEEP_ALL};
    if (message == NULL) {
        return true;
    }
    if (protobuf_c_message_get_packed_size(&message->base) > MAX_GC_RULE_SIZE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "gc_rule must serialize to at most %d bytes",
                    MAX_GC_RULE_SIZE);
    }
    return convert_rule(message, arena, &family->gc_rule, status);
}

static bool is_big_endian_integer(const Admin__Type *type)
{
    if (type == NULL || type->kind_case != ADMIN__TYPE__KIND_INT64_TYPE) {
        return false;
    }
    const Admin__Type__Int64__Encoding *encoding = type->int64_type->encoding;
    return encoding == NULL ||
           encoding->encoding_case != ADMIN__TYPE__INT64__ENCODING__ENCODING_ORDERED_CODE_BYTES;
}

/* AGGREGATOR_NONE if the aggregate is not one that Rowboat can compute. */
static enum aggregator aggregator_of(const Admin__Type__Aggregate *aggregate)
{
    const Admin__Type *input = aggregate->input_type;
    bool is_hll =
        aggregate->aggregator_case == ADMIN__TYPE__AGGREGATE__AGGREGATOR_HLLPP_UNIQUE_COUNT;
    if (!is_big_endian_integer(input)) {
        bool is_bytes = input != NULL && input->kind_case == ADMIN__TYPE__KIND_BYTES_TYPE;
        return is_hll && is_bytes ? AGGREGATOR_HLL_OF_BYTES : AGGREGATOR_NONE;
    }
    switch (aggregate->aggregator_case) {
    case ADMIN__TYPE__AGGREGATE__AGGREGATOR_SUM:
        return AGGREGATOR_SUM;
    case ADMIN__TYPE__AGGREGATE__AGGREGATOR_MIN:
        return AGGREGATOR_MINIMUM;
    case ADMIN__TYPE__AGGREGATE__AGGREGATOR_MAX:
        return AGGREGATOR_MAXIMUM;
    default:
        return is_hll ? AGGREGATOR_HLL_OF_INTEGERS : AGGREGATOR_NONE;
    }
}

/* A copy of an aggregate type with its output-only state type filled in. */
static Admin__Type *with_state_type(const Admin__Type *type, struct arena *arena)
{
    Admin__Type__Aggregate *aggregate = ARENA_NEW(arena, Admin__Type__Aggregate);
    *aggregate = *type->aggregate_type;
    aggregate->state_type = aggregate->input_type;
    if (aggregate->aggregator_case == ADMIN__TYPE__AGGREGATE__AGGREGATOR_HLLPP_UNIQUE_COUNT) {
        aggregate->state_type = message_create(&admin__type__descriptor, arena);
        aggregate->state_type->kind_case = ADMIN__TYPE__KIND_BYTES_TYPE;
        aggregate->state_type->bytes_type = message_create(&admin__type__bytes__descriptor, arena);
    }
    Admin__Type *copy = ARENA_NEW(arena, Admin__Type);
    *copy = *type;
    copy->aggregate_type = aggregate;
    return copy;
}

/* Sets everything that the message decides. */
static bool define(struct family *family, Admin__ColumnFamily message, struct arena *arena,
                   struct status *status)
{
    if (!set_rule(family, message.gc_rule, arena, status)) {
        return false;
    }
    family->aggregator = AGGREGATOR_NONE;
    if (message.value_type != NULL &&
        message.value_type->kind_case == ADMIN__TYPE__KIND_AGGREGATE_TYPE) {
        family->aggregator = aggregator_of(message.value_type->aggregate_type);
        if (family->aggregator == AGGREGATOR_NONE) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "An aggregate must be a sum, min or max of big-endian Int64, or an "
                        "hllpp_unique_count of big-endian Int64 or of Bytes");
        }
        message.value_type = with_state_type(message.value_type, arena);
    }
    family->attributes = stored_pack(&message.base, arena);
    return true;
}

bool family_create(const struct task *task, struct bytes name, const Admin__ColumnFamily *message,
                   struct family *family, struct status *status)
{
    static const Admin__ColumnFamily plain = ADMIN__COLUMN_FAMILY__INIT;
    *family = (struct family){.name = name};
    return name_check_family(name, status) &&
           define(family, message != NULL ? *message : plain, task->arena, status);
}

/* Bigtable's guard for replicated tables. The limit is the age at which a column's newest cell is
 * condemned. */
static bool check_age_growth(const struct gc_rule *before, const struct gc_rule *after,
                             struct status *status)
{
    int64_t old_limit = gc_rule_condemned_from(before, 0, 0);
    int64_t new_limit = gc_rule_condemned_from(after, 0, 0);
    return new_limit - old_limit <= MAX_AGE_GROWTH ||
           FAIL(status, STATUS_FAILED_PRECONDITION,
                "In a replicated table, max_age cannot be removed or grow by more than 90 days "
                "unless ignore_warnings is set");
}

bool family_update(const struct task *task,
                   const Admin__ModifyColumnFamiliesRequest__Modification *modification,
                   bool ignore_warnings, struct family *family, struct status *status)
{
    Admin__ColumnFamily *message =
        stored_unpack(&admin__column_family__descriptor, family->attributes, task->arena, status);
    unsigned fields;
    if (message == NULL || !update_mask_parse(modification->update_mask, family_paths,
                                              &(unsigned){FIELD_GC_RULE}, &fields, status)) {
        return false;
    }
    if (fields & FIELD_GC_RULE) {
        message->gc_rule = modification->update->gc_rule;
    }
    if (fields & FIELD_VALUE_TYPE) {
        message->value_type = modification->update->value_type;
    }
    struct family before = *family;
    if (!define(family, *message, task->arena, status)) {
        return false;
    }
    if (family->aggregator != before.aggregator) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Immutable fields 'value_type.aggregate_type' cannot be updated");
    }
    return ignore_warnings || task->topology->cluster_count == 1 ||
           check_age_growth(&before.gc_rule, &family->gc_rule, status);
}
