#include "node/inspection.h"

#include "node/calls.h"
#include "node/presence.h"
#include "node/proposer.h"
#include "node/routing.h"

#define PRESENT_PATIENCE (10 * SECOND)
#define ABSENT_PATIENCE (1 * SECOND)

void node_inspect(struct node *node, uint32_t cluster_id, struct bytes inspection,
                  struct request *request)
{
    struct operation operation = {.kind = OPERATION_INSPECT};
    buffer_append(&operation.argument, inspection);
    struct route route = route_to(cluster_id);
    proposer_propose(node, &route, operation, request);
}

void node_fetch_findings(struct node *node, uint32_t node_id, uint64_t ticket,
                         struct request *request)
{
    uint64_t question = htobe64(ticket);
    struct call_options options = {
        .kind = CALL_FINDINGS,
        .question = bytes_of(&question, sizeof question),
        .node_id = node_id,
        .patience = presence_note(node, node_id) != NULL ? PRESENT_PATIENCE : ABSENT_PATIENCE,
    };
    calls_ask(node, &options, request);
}

static const struct buffer *find(const struct node *node, struct bytes question)
{
    struct reader reader = reader_of(question);
    return inspections_find(&node->machine.inspections, reader_uint64(&reader));
}

bool inspection_is_ripe(struct node *node, struct bytes question)
{
    return find(node, question) != NULL;
}

bool inspection_answer(struct node *node, struct bytes question, struct buffer *answer,
                       struct status *status)
{
    const struct buffer *findings = find(node, question);
    if (findings == NULL) {
        return FAIL(status, STATUS_NOT_FOUND, "it is far behind its leader");
    }
    buffer_append(answer, buffer_bytes(findings));
    return true;
}
