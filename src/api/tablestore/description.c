#include "api/tablestore/description.h"

#include "api/bigtable/message.h"
#include "api/tablestore/text.h"

enum {
    MAX_DEFINED_COLUMNS = 32,
    DEFAULT_DEVIATION_SECONDS = 86400,
};

/* The SDKs fail on a description that lacks any of these parts, or any of their fields. */
struct whole_description {
    Ots__DescribeTableResponse response;
    Ots__TableOptions options;
    Ots__ReservedThroughputDetails throughput;
    Ots__CapacityUnit units;
    Ots__Feature disabled;
};

static bool check_key_column(const Ots__TableMeta *meta, size_t index, struct status *status)
{
    const Ots__PrimaryKeySchema *column = meta->primary_key[index];
    struct bytes name = bytes_of_field(column->name);
    if (!text_check_column_name(name, status)) {
        return false;
    }
    if (column->type < OTS__PRIMARY_KEY_TYPE__INTEGER ||
        column->type > OTS__PRIMARY_KEY_TYPE__BINARY) {
        return FAIL_INVALID(status, "Invalid type of primary key '%s'.", text_show(name).text);
    }
    bool may_be_generated = index > 0 && column->type == OTS__PRIMARY_KEY_TYPE__INTEGER;
    for (size_t earlier = 0; earlier < index; earlier++) {
        may_be_generated = may_be_generated && !meta->primary_key[earlier]->has_option;
        if (bytes_equal(name, bytes_of_field(meta->primary_key[earlier]->name))) {
            return FAIL_INVALID(status, "Duplicated primary key name: '%s'.", text_show(name).text);
        }
    }
    return !column->has_option ||
           (may_be_generated && column->option == OTS__PRIMARY_KEY_OPTION__AUTO_INCREMENT) ||
           FAIL_INVALID(status, "AUTO_INCREMENT suits only one primary key column, which must be "
                                "an INTEGER and not the first.");
}

static bool check_defined_column(const Ots__DefinedColumnSchema *column, struct status *status)
{
    struct bytes name = bytes_of_field(column->name);
    return text_check_column_name(name, status) &&
           (protobuf_c_enum_descriptor_get_value(&ots__defined_column_type__descriptor,
                                                 column->type) != NULL ||
            FAIL_INVALID(status, "Invalid type of defined column '%s'.", text_show(name).text));
}

static bool check_meta(const Ots__TableMeta *meta, struct status *status)
{
    if (meta->n_primary_key < 1 || meta->n_primary_key > MAX_KEY_COLUMNS) {
        return FAIL_INVALID(status, "The number of primary key columns must be in range: [1, %d].",
                            MAX_KEY_COLUMNS);
    }
    if (meta->n_defined_column > MAX_DEFINED_COLUMNS) {
        return FAIL_INVALID(status, "The number of defined columns must be in range: [0, %d].",
                            MAX_DEFINED_COLUMNS);
    }
    bool valid = text_check_table_name(bytes_of_field(meta->table_name), status);
    for (size_t index = 0; valid && index < meta->n_primary_key; index++) {
        valid = check_key_column(meta, index, status);
    }
    for (size_t index = 0; valid && index < meta->n_defined_column; index++) {
        valid = check_defined_column(meta->defined_column[index], status);
    }
    return valid;
}

static bool check_disabled(const Ots__Feature *feature, const char *name, struct status *status)
{
    return feature == NULL || !feature->enable || error_unsupported(name, status);
}

static bool check_options(const Ots__TableOptions *options, struct status *status)
{
    if (options->time_to_live <= 0 && options->time_to_live != TIME_TO_LIVE_FOREVER) {
        return FAIL_INVALID(status, "TimeToLive cannot be 0 or less than -1.");
    }
    if (options->max_versions <= 0) {
        return FAIL_INVALID(status, "The maximum versions cannot be less than or equal to 0.");
    }
    return options->deviation_cell_version_in_sec > 0 ||
           FAIL_INVALID(status, "The deviation of cell versions must be greater than 0.");
}

static bool set_options(Ots__TableOptions *options, const Ots__TableOptions *wanted,
                        struct status *status)
{
    if (wanted == NULL) {
        return check_options(options, status);
    }
    if (wanted->has_time_to_live) {
        options->time_to_live = wanted->time_to_live;
    }
    if (wanted->has_max_versions) {
        options->max_versions = wanted->max_versions;
    }
    if (wanted->has_deviation_cell_version_in_sec) {
        options->deviation_cell_version_in_sec = wanted->deviation_cell_version_in_sec;
    }
    if (wanted->has_allow_update) {
        options->allow_update = wanted->allow_update;
    }
    return wanted->update_full_row ? error_unsupported("Full-row updates", status)
                                   : check_options(options, status);
}

static void set_units(Ots__ReservedThroughputDetails *details, int32_t *units, int32_t wanted,
                      int64_t now)
{
    if (wanted > *units) {
        details->last_increase_time = now / SECOND;
    } else if (wanted < *units) {
        details->has_last_decrease_time = true;
        details->last_decrease_time = now / SECOND;
    }
    *units = wanted;
}

/* Throughput is remembered, and not enforced. */
static bool set_throughput(Ots__ReservedThroughputDetails *details,
                           const Ots__ReservedThroughput *throughput, int64_t now,
                           struct status *status)
{
    if (throughput == NULL) {
        return true;
    }
    const Ots__CapacityUnit *wanted = throughput->capacity_unit;
    if (wanted->has_read) {
        set_units(details, &details->capacity_unit->read, wanted->read, now);
    }
    if (wanted->has_write) {
        set_units(details, &details->capacity_unit->write, wanted->write, now);
    }
    return (wanted->read >= 0 && wanted->write >= 0) ||
           FAIL_INVALID(status, "Reserved throughput cannot be less than 0.");
}

static Ots__DescribeTableResponse *describe_defaults(int64_t now, struct arena *arena)
{
    struct whole_description *whole = ARENA_NEW(arena, struct whole_description);
    *whole = (struct whole_description){
        OTS__DESCRIBE_TABLE_RESPONSE__INIT,
        OTS__TABLE_OPTIONS__INIT,
        OTS__RESERVED_THROUGHPUT_DETAILS__INIT,
        OTS__CAPACITY_UNIT__INIT,
        OTS__FEATURE__INIT,
    };
    whole->options.has_time_to_live = true;
    whole->options.has_max_versions = true;
    whole->options.has_deviation_cell_version_in_sec = true;
    whole->options.deviation_cell_version_in_sec = DEFAULT_DEVIATION_SECONDS;
    whole->options.has_allow_update = true;
    whole->options.allow_update = true;
    whole->options.has_update_full_row = true;
    whole->units.has_read = true;
    whole->units.has_write = true;
    whole->throughput.capacity_unit = &whole->units;
    whole->throughput.last_increase_time = now / SECOND;

    Ots__DescribeTableResponse *response = &whole->response;
    response->reserved_throughput_details = &whole->throughput;
    response->table_options = &whole->options;
    response->table_status = OTS__TABLE_STATUS__ACTIVE;
    response->stream_details = &whole->disabled;
    response->sse_details = &whole->disabled;
    response->has_creation_time = true;
    response->creation_time = now;
    return response;
}

Ots__DescribeTableResponse *description_create(const Ots__CreateTableRequest *request, int64_t now,
                                               struct arena *arena, struct status *status)
{
    Ots__DescribeTableResponse *description = describe_defaults(now, arena);
    description->table_meta = request->table_meta;
    bool valid = check_meta(request->table_meta, status) &&
                 check_disabled(request->stream_spec, "Streams", status) &&
                 check_disabled(request->sse_spec, "Encrypted tables", status) &&
                 (request->n_index_metas == 0 || error_unsupported("Indexes", status)) &&
                 (!request->enable_local_txn || error_unsupported("Transactions", status)) &&
                 set_options(description->table_options, request->table_options, status) &&
                 set_throughput(description->reserved_throughput_details,
                                request->reserved_throughput, now, status);
    return valid ? description : NULL;
}

bool description_update(Ots__DescribeTableResponse *description,
                        const Ots__UpdateTableRequest *request, int64_t now, struct status *status)
{
    return check_disabled(request->stream_spec, "Streams", status) &&
           set_options(description->table_options, request->table_options, status) &&
           set_throughput(description->reserved_throughput_details, request->reserved_throughput,
                          now, status);
}
