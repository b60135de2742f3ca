/* mutations.c: sizes, timestamps and kinds of value. */
#include "api/bigtable/data/mutations.h"

#include <inttypes.h>

#include "api/bigtable/message.h"
#include "api/bigtable/names.h"

#define IDEMPOTENCY_WINDOW (15 * MINUTE)

/* Brings one mutation's timestamps into line with its table. */
struct timestamp_rule {
    int64_t granularity_micros;
    bool truncates; /* The client library chose the timestamp, not its user. */
};

static bool align_timestamp(struct timestamp_rule rule, int64_t *timestamp, struct status *status)
{
    if (*timestamp < 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "Timestamp %" PRId64 " is negative",
                    *timestamp);
    }
    int64_t excess = *timestamp % rule.granularity_micros;
    if (excess != 0 && !rule.truncates) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "Timestamp granularity mismatch: %" PRId64 " is not a multiple of %" PRId64
                    " microseconds",
                    *timestamp, rule.granularity_micros);
    }
    *timestamp -= excess;
    return true;
}

static struct bytes big_endian(int64_t number, struct arena *arena)
{
    uint64_t *encoded = arena_allocate(arena, sizeof *encoded);
    *encoded = htobe64((uint64_t)number);
    return bytes_of(encoded, sizeof *encoded);
}

static bool convert_set_cell(const Pb__Mutation__SetCell *source, struct timestamp_rule rule,
                             struct mutation *mutation, struct status *status)
{
    *mutation = (struct mutation){
        .kind = MUTATION_SET_CELL,
        .family = bytes_of_field(source->family_name),
        .qualifier = bytes_of_field(source->column_qualifier),
        .timestamp = source->timestamp_micros,
        .value = bytes_of_field(source->value),
    };
    return mutation->timestamp == SERVER_TIMESTAMP ||
           align_timestamp(rule, &mutation->timestamp, status);
}

static bool convert_delete_cells(const Pb__Mutation__DeleteFromColumn *source,
                                 struct timestamp_rule rule, struct mutation *mutation,
                                 struct status *status)
{
    *mutation = (struct mutation){
        .kind = MUTATION_DELETE_CELLS,
        .family = bytes_of_field(source->family_name),
        .qualifier = bytes_of_field(source->column_qualifier),
    };
    if (source->time_range == NULL) {
        return true;
    }
    mutation->timestamp = source->time_range->start_timestamp_micros;
    mutation->end_timestamp = source->time_range->end_timestamp_micros;
    /* Decided before truncation, which could turn an end into 0 and so delete every version. */
    bool has_end = mutation->end_timestamp != 0;
    if (!align_timestamp(rule, &mutation->timestamp, status) ||
        !align_timestamp(rule, &mutation->end_timestamp, status)) {
        return false;
    }
    if (has_end && mutation->timestamp >= mutation->end_timestamp) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The time range starts at %" PRId64 ", which is not before its end, %" PRId64,
                    mutation->timestamp, mutation->end_timestamp);
    }
    return true;
}

/* An absent Value is NULL, like one of no kind. */
static Pb__Value__KindCase kind_of(const Pb__Value *value)
{
    return value == NULL ? PB__VALUE__KIND__NOT_SET : value->kind_case;
}

static bool convert_aggregate_cell(const Pb__Value *qualifier, const Pb__Value *timestamp,
                                   struct timestamp_rule rule, struct mutation *mutation,
                                   struct status *status)
{
    if (kind_of(qualifier) != PB__VALUE__KIND_RAW_VALUE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "column_qualifier must be a raw_value");
    }
    if (kind_of(timestamp) != PB__VALUE__KIND_RAW_TIMESTAMP_MICROS) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "timestamp must be a raw_timestamp_micros");
    }
    mutation->qualifier = bytes_of_field(qualifier->raw_value);
    mutation->timestamp = timestamp->raw_timestamp_micros;
    return align_timestamp(rule, &mutation->timestamp, status);
}

/* Java's and Go's clients send raw_value where the definitions ask for bytes_value. */
static bool take_bytes(const Pb__Value *input, struct bytes *value)
{
    if (kind_of(input) == PB__VALUE__KIND_BYTES_VALUE) {
        *value = bytes_of_field(input->bytes_value);
        return true;
    }
    if (kind_of(input) == PB__VALUE__KIND_RAW_VALUE) {
        *value = bytes_of_field(input->raw_value);
        return true;
    }
    return false;
}

static bool convert_add(const Pb__Mutation__AddToCell *source, struct timestamp_rule rule,
                        struct arena *arena, struct mutation *mutation, struct status *status)
{
    *mutation = (struct mutation){
        .kind = MUTATION_ADD_INTEGER,
        .family = bytes_of_field(source->family_name),
    };
    if (kind_of(source->input) == PB__VALUE__KIND_INT_VALUE) {
        mutation->value = big_endian(source->input->int_value, arena);
    } else if (kind_of(source->input) == PB__VALUE__KIND__NOT_SET) {
        mutation->value = big_endian(0, arena);
    } else if (take_bytes(source->input, &mutation->value)) {
        mutation->kind = MUTATION_ADD_BYTES;
    } else {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The input of AddToCell must be an int_value or a bytes_value");
    }
    return convert_aggregate_cell(source->column_qualifier, source->timestamp, rule, mutation,
                                  status);
}

static bool convert_merge(const Pb__Mutation__MergeToCell *source, struct timestamp_rule rule,
                          struct mutation *mutation, struct status *status)
{
    *mutation = (struct mutation){
        .kind = MUTATION_MERGE_STATE,
        .family = bytes_of_field(source->family_name),
    };
    if (kind_of(source->input) == PB__VALUE__KIND__NOT_SET) {
        mutation->kind = MUTATION_MERGE_NOTHING;
    } else if (!take_bytes(source->input, &mutation->value)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The input of MergeToCell must be a bytes_value");
    }
    return convert_aggregate_cell(source->column_qualifier, source->timestamp, rule, mutation,
                                  status);
}

static bool convert_mutation(const struct mutation_converter *converter, const Pb__Mutation *source,
                             struct mutation *mutation, struct status *status)
{
    struct timestamp_rule rule = {
        .granularity_micros = converter->table->granularity_micros,
        .truncates =
            source->timestamp_origin == PB__MUTATION__TIMESTAMP_ORIGIN__CLIENT_AUTO_GENERATED,
    };
    switch (source->mutation_case) {
    case PB__MUTATION__MUTATION_SET_CELL:
        return convert_set_cell(source->set_cell, rule, mutation, status);
    case PB__MUTATION__MUTATION_DELETE_FROM_COLUMN:
        return convert_delete_cells(source->delete_from_column, rule, mutation, status);
    case PB__MUTATION__MUTATION_DELETE_FROM_FAMILY:
        *mutation = (struct mutation){
            .kind = MUTATION_DELETE_FAMILY,
            .family = bytes_of_field(source->delete_from_family->family_name),
        };
        return true;
    case PB__MUTATION__MUTATION_DELETE_FROM_ROW:
        *mutation = (struct mutation){.kind = MUTATION_DELETE_ROW};
        return true;
    case PB__MUTATION__MUTATION_ADD_TO_CELL:
        return convert_add(source->add_to_cell, rule, converter->arena, mutation, status);
    case PB__MUTATION__MUTATION_MERGE_TO_CELL:
        return convert_merge(source->merge_to_cell, rule, mutation, status);
    default:
        return FAIL(status, STATUS_INVALID_ARGUMENT, "No kind of mutation is set");
    }
}

static bool convert_rule(const Pb__ReadModifyWriteRule *source, struct arena *arena,
                         struct mutation *mutation, struct status *status)
{
    *mutation = (struct mutation){
        .family = bytes_of_field(source->family_name),
        .qualifier = bytes_of_field(source->column_qualifier),
    };
    switch (source->rule_case) {
    case PB__READ_MODIFY_WRITE_RULE__RULE_APPEND_VALUE:
        mutation->kind = MUTATION_APPEND;
        mutation->value = bytes_of_field(source->append_value);
        return true;
    case PB__READ_MODIFY_WRITE_RULE__RULE_INCREMENT_AMOUNT:
        mutation->kind = MUTATION_INCREMENT;
        mutation->value = big_endian(source->increment_amount, arena);
        return true;
    default:
        return FAIL(status, STATUS_INVALID_ARGUMENT, "No kind of rule is set");
    }
}

static bool check_size(const char *what, struct bytes value, size_t limit, struct status *status)
{
    return value.size <= limit ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "%s has %zu bytes; the limit is %zu", what,
                value.size, limit);
}

static bool check_mutation(struct mutation_converter *converter, const struct mutation *mutation,
                           struct status *status)
{
    if (mutation->kind != MUTATION_DELETE_ROW &&
        table_find_family(converter->table, mutation->family) == NULL) {
        converter->saw_unknown_family = true;
        if (!check_size("The family name", mutation->family, NAME_MAX_FAMILY_SIZE, status)) {
            return false;
        }
    }
    return check_size("The qualifier", mutation->qualifier, MAX_QUALIFIER_SIZE, status) &&
           check_size("The value", mutation->value, MAX_VALUE_SIZE, status);
}

bool mutations_check_count(size_t count, struct status *status)
{
    if (count == 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "No mutations provided");
    }
    if (count > MAX_MUTATIONS) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "There are %zu mutations; the limit is %d",
                    count, MAX_MUTATIONS);
    }
    return true;
}

bool mutations_convert(struct mutation_converter *converter, Pb__Mutation *const *sources,
                       size_t count, struct mutation_list *list, struct status *status)
{
    struct mutation *mutations = arena_allocate(converter->arena, count * sizeof *mutations);
    for (size_t index = 0; index < count; index++) {
        if (!convert_mutation(converter, sources[index], &mutations[index], status) ||
            !check_mutation(converter, &mutations[index], status)) {
            status_add_context(status, "Error in mutation %zu", index);
            return false;
        }
    }
    *list = (struct mutation_list){.mutations = mutations, .count = count};
    return true;
}

bool mutations_convert_rules(struct mutation_converter *converter,
                             Pb__ReadModifyWriteRule *const *sources, size_t count,
                             struct mutation_list *list, struct status *status)
{
    struct mutation *mutations = arena_allocate(converter->arena, count * sizeof *mutations);
    for (size_t index = 0; index < count; index++) {
        if (!convert_rule(sources[index], converter->arena, &mutations[index], status) ||
            !check_mutation(converter, &mutations[index], status)) {
            status_add_context(status, "Error in rule %zu", index);
            return false;
        }
    }
    *list = (struct mutation_list){.mutations = mutations, .count = count};
    return true;
}

bool idempotency_convert(const Pb__Idempotency *source, struct bytes *token, struct status *status)
{
    *token = source == NULL ? BYTES_EMPTY : bytes_of_field(source->token);
    if (token->size > 0 && token->size < MIN_IDEMPOTENCY_TOKEN_SIZE) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "The idempotency token must have at least %zu bytes",
                    MIN_IDEMPOTENCY_TOKEN_SIZE);
    }
    return check_size("The idempotency token", *token, MAX_IDEMPOTENCY_TOKEN_SIZE, status);
}

bool idempotency_check_age(const Pb__Idempotency *source, int64_t now, struct status *status)
{
    if (source != NULL && source->start_time != NULL &&
        source->start_time->seconds <= (now - IDEMPOTENCY_WINDOW) / SECOND) {
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "The first attempt began over %" PRId64
                    " minutes ago, so its idempotency token no longer protects it",
                    IDEMPOTENCY_WINDOW / MINUTE);
    }
    return true;
}
