/* data.c: the data service's methods. */
#include "api/bigtable/data/data.h"

#include "api/bigtable/data/reads.h"
#include "api/bigtable/data/scan_query.h"
#include "api/bigtable/data/writes.h"
#include "api/bigtable/names.h"
#include "bigtable.pb-c.h"

#define PATH(name) "/google.bigtable.v2.Bigtable/" name
#define ON_TARGET(role) NEED(role, NAMED, "table_name", "authorized_view_name")

/* Clients probe their connections with this, and Go's will not start unless it succeeds. So it asks
 * nothing of the catalog or of the cluster. */
static void handle_ping_and_warm(struct call *call)
{
    const Pb__PingAndWarmRequest *request = call->message;
    struct name instance;
    struct status status;
    if (!name_parse(NAME_INSTANCE, bytes_of_field(request->name), &instance, &status)) {
        call_fail(call, &status);
        return;
    }
    call_reply(call, NULL);
}

static const struct method methods[] = {
    METHOD(PATH("ReadRows"), MAX_READ_REQUEST_SIZE, pb__read_rows_request__descriptor,
           handle_read_rows, ON_TARGET(READER)),
    METHOD(PATH("MutateRow"), GRPC_MAX_REQUEST_SIZE, pb__mutate_row_request__descriptor,
           handle_mutate_row, ON_TARGET(WRITER)),
    METHOD(PATH("MutateRows"), GRPC_MAX_REQUEST_SIZE, pb__mutate_rows_request__descriptor,
           handle_mutate_rows, ON_TARGET(WRITER)),
    METHOD(PATH("CheckAndMutateRow"), GRPC_MAX_REQUEST_SIZE,
           pb__check_and_mutate_row_request__descriptor, handle_check_and_mutate_row,
           ON_TARGET(WRITER)),
    METHOD(PATH("ReadModifyWriteRow"), GRPC_MAX_REQUEST_SIZE,
           pb__read_modify_write_row_request__descriptor, handle_read_modify_write_row,
           ON_TARGET(WRITER)),
    METHOD(PATH("SampleRowKeys"), MAX_READ_REQUEST_SIZE, pb__sample_row_keys_request__descriptor,
           handle_sample_row_keys, ON_TARGET(READER)),
    METHOD(PATH("PingAndWarm"), MAX_READ_REQUEST_SIZE, pb__ping_and_warm_request__descriptor,
           handle_ping_and_warm, NEED_ONLY(ANY)),
};

void bigtable_data_register(struct service *service, struct grpc_server *server)
{
    service_add_methods(service, server, methods, COUNT_OF(methods));
    node_serve_queries(service->node, QUERY_BIGTABLE_READ, scan_query_answer, service->node);
    node_serve_queries(service->node, QUERY_BIGTABLE_SAMPLE, sample_query_answer, service->node);
}
