/* rows.c: DropRowRange and consistency tokens. The node does the work. */
#include "api/bigtable/admin/rows.h"

#include "api/bigtable/admin/schema.h"

/* Ends the call if it returns false. */
static bool load_schema(struct call *call, ProtobufCBinaryData name, struct schema *schema)
{
    struct task task = {.catalog = node_catalog(call->node), .arena = call->arena};
    struct status status;
    if (!schema_load(&task, bytes_of_field(name), schema, &status)) {
        call_fail(call, &status);
        return false;
    }
    return true;
}

static bool names_a_view(ProtobufCBinaryData text)
{
    struct name name;
    struct status other_kind;
    return name_parse(NAME_VIEW, bytes_of_field(text), &name, &other_kind);
}

static bool check_drop(const Admin__DropRowRangeRequest *request, const struct schema *schema,
                       struct status *status)
{
    if (request->target_case == ADMIN__DROP_ROW_RANGE_REQUEST__TARGET__NOT_SET) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "One of row_key_prefix and delete_all_data_from_table must be set");
    }
    if (request->target_case == ADMIN__DROP_ROW_RANGE_REQUEST__TARGET_ROW_KEY_PREFIX &&
        (request->row_key_prefix.len == 0 || request->row_key_prefix.len > MAX_ROW_KEY_SIZE)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "row_key_prefix must have 1 to %zu bytes",
                    MAX_ROW_KEY_SIZE);
    }
    return schema_check_unprotected(schema, status);
}

static void reply_empty(struct call *call, struct bytes result)
{
    (void)result;
    call_reply(call, NULL);
}

void handle_drop_row_range(struct call *call)
{
    const Admin__DropRowRangeRequest *request = call->message;
    if (names_a_view(request->name)) {
        call_refuse(call, STATUS_PERMISSION_DENIED,
                    "Rows cannot be dropped through an authorized view");
        return;
    }
    if (!call->refreshed) { /* Deletion protection may have just been turned on. */
        call_await_refresh(call);
        return;
    }
    struct schema schema;
    if (!load_schema(call, request->name, &schema)) {
        return;
    }
    struct status status;
    if (!check_drop(request, &schema, &status)) {
        call_fail(call, &status);
    } else if (request->target_case == ADMIN__DROP_ROW_RANGE_REQUEST__TARGET_ROW_KEY_PREFIX) {
        node_drop_rows(call->node, &schema.table, bytes_of_field(request->row_key_prefix),
                       call_await(call, reply_empty));
    } else if (request->delete_all_data_from_table) {
        node_drop_rows(call->node, &schema.table, BYTES_EMPTY, call_await(call, reply_empty));
    } else {
        call_reply(call, NULL);
    }
}

static void reply_with_token(struct call *call, struct bytes token)
{
    Admin__GenerateConsistencyTokenResponse response =
        ADMIN__GENERATE_CONSISTENCY_TOKEN_RESPONSE__INIT;
    response.consistency_token = field_of_bytes(token);
    call_reply(call, &response.base);
}

void handle_generate_consistency_token(struct call *call)
{
    const Admin__GenerateConsistencyTokenRequest *request = call->message;
    struct schema schema;
    if (load_schema(call, request->name, &schema)) {
        node_generate_token(call->node, &schema.table, call_await(call, reply_with_token));
    }
}

static void reply_with_verdict(struct call *call, struct bytes verdict)
{
    Admin__CheckConsistencyResponse response = ADMIN__CHECK_CONSISTENCY_RESPONSE__INIT;
    response.consistent = verdict.data[0] == 1;
    call_reply(call, &response.base);
}

void handle_check_consistency(struct call *call)
{
    const Admin__CheckConsistencyRequest *request = call->message;
    enum token_scope scope =
        request->mode_case == ADMIN__CHECK_CONSISTENCY_REQUEST__MODE_DATA_BOOST_READ_LOCAL_WRITES
            ? TOKEN_OWN_CLUSTER
            : TOKEN_EVERY_CLUSTER;
    struct schema schema;
    if (load_schema(call, request->name, &schema)) {
        node_check_token(call->node, &schema.table, bytes_of_field(request->consistency_token),
                         scope, call_await(call, reply_with_verdict));
    }
}
