/* split_points.c: keys that divide a table into parts of about one size, from the store's sample.
 */
#include "api/bigtable/message.h"
#include "api/tablestore/primary_key.h"
#include "api/tablestore/readers.h"
#include "api/tablestore/responses.h"

enum {
    MAX_SPLIT_POINTS = 10000
};

struct splitter {
    const struct read_context *context;
    uint64_t part_size;
    uint64_t passed_size; /* Since the last point. */
    size_t limit;
    Ots__ComputeSplitPointsBySizeResponse response;
};

static void visit_sample(void *context, struct bytes row_key, uint64_t size)
{
    struct splitter *splitter = context;
    Ots__ComputeSplitPointsBySizeResponse *response = &splitter->response;
    if (splitter->passed_size >= splitter->part_size &&
        response->n_split_points < splitter->limit) {
        struct arena *arena = splitter->context->arena;
        struct primary_key key;
        primary_key_decode(&splitter->context->schema, row_key, arena, &key);
        struct buffer point = {0};
        plain_buffer_put_result(&point, primary_key_cells(&key), (struct typed_cells){0});
        response->split_points[response->n_split_points++] =
            field_of_bytes(arena_keep(arena, &point));
        splitter->passed_size = 0;
    }
    splitter->passed_size += size;
}

static bool parse_request(const Ots__ComputeSplitPointsBySizeRequest *request,
                          struct splitter *splitter, struct status *status)
{
    int32_t limit = request->has_split_point_limit ? request->split_point_limit : MAX_SPLIT_POINTS;
    if (request->split_size <= 0 || request->split_size_unit_in_byte <= 0 || limit <= 0) {
        return FAIL_INVALID(status,
                            "The split size, its unit and the limit must be greater than 0.");
    }
    if (__builtin_mul_overflow(request->split_size, request->split_size_unit_in_byte,
                               &splitter->part_size)) {
        splitter->part_size = UINT64_MAX;
    }
    splitter->limit = (size_t)MIN(limit, MAX_SPLIT_POINTS);
    return true;
}

bool read_split_points(const struct read_context *context, const void *message,
                       struct buffer *output, struct status *status)
{
    struct splitter splitter = {
        .context = context,
        .response = OTS__COMPUTE_SPLIT_POINTS_BY_SIZE_RESPONSE__INIT,
    };
    if (!parse_request(message, &splitter, status)) {
        return false;
    }
    Ots__ComputeSplitPointsBySizeResponse *response = &splitter.response;
    response->consumed = response_consumed(1, 0, context->arena);
    response->schema = context->schema.description->table_meta->primary_key;
    response->n_schema = context->schema.key_count;
    response->split_points = ARENA_ARRAY(context->arena, ProtobufCBinaryData, splitter.limit);
    store_sample_keys(node_store(context->node), context->schema.table->id, visit_sample,
                      &splitter);

    /* Every node holds every part, so their location has no name. */
    Ots__SplitLocation location = OTS__SPLIT_LOCATION__INIT;
    location.repeat = (int64_t)response->n_split_points + 1;
    response->locations = (Ots__SplitLocation *[]){&location};
    response->n_locations = 1;
    message_pack(&response->base, output);
    return true;
}
