/* row_key_schema.c: refuses what Bigtable refuses, so that a schema that works here works there. */
#include "api/bigtable/admin/row_key_schema.h"

#define REFUSE(status, ...) FAIL(status, STATUS_INVALID_ARGUMENT, "row_key_schema: " __VA_ARGS__)

static bool check_encoding(const Admin__Type__Struct *schema, struct status *status)
{
    const Admin__Type__Struct__Encoding *encoding = schema->encoding;
    if (encoding == NULL ||
        encoding->encoding_case == ADMIN__TYPE__STRUCT__ENCODING__ENCODING__NOT_SET) {
        return REFUSE(status, "an encoding is required");
    }
    if (encoding->encoding_case == ADMIN__TYPE__STRUCT__ENCODING__ENCODING_SINGLETON &&
        schema->n_fields != 1) {
        return REFUSE(status, "the singleton encoding takes exactly one field");
    }
    if (encoding->encoding_case == ADMIN__TYPE__STRUCT__ENCODING__ENCODING_DELIMITED_BYTES &&
        encoding->delimited_bytes->delimiter.len == 0) {
        return REFUSE(status, "the delimiter must not be empty");
    }
    return true;
}

static bool check_field(const Admin__Type__Struct__Field *field, const struct table *table,
                        struct status *status)
{
    struct bytes name = bytes_of_field(field->field_name);
    if (name.size == 0 || field->type == NULL ||
        field->type->kind_case == ADMIN__TYPE__KIND_AGGREGATE_TYPE) {
        return REFUSE(status, "every field needs a name and a scalar type");
    }
    if (bytes_equal(name, bytes_of_string("_key")) ||
        bytes_equal(name, bytes_of_string("_timestamp")) ||
        table_find_family(table, name) != NULL) {
        return REFUSE(status, "'%s' is reserved or names a column family", bytes_quote(name).text);
    }
    return message_check_text(field->field_name, "field_name", status);
}

bool row_key_schema_check(const Admin__Type__Struct *schema, const struct table *table,
                          struct status *status)
{
    if (schema == NULL) {
        return true;
    }
    for (size_t index = 0; index < schema->n_fields; index++) {
        if (!check_field(schema->fields[index], table, status)) {
            return false;
        }
    }
    return check_encoding(schema, status);
}

bool row_key_schema_check_update(const Admin__Type__Struct *before,
                                 const Admin__Type__Struct *after, bool ignore_warnings,
                                 struct status *status)
{
    if (before == NULL) {
        return true;
    }
    if (after != NULL) {
        return REFUSE(status, "it cannot be changed; remove it first");
    }
    return ignore_warnings || REFUSE(status, "removing it needs ignore_warnings");
}
