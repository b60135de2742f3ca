#include "node/survey.h"

#include "node/calls.h"
#include "node/presence.h"
#include "node/reports.h"

#define SURVEY_PATIENCE (700 * MILLISECOND)

struct canvass;

struct inquiry {
    struct canvass *canvass;
    struct node_report *report;
    struct request call;
};

struct canvass {
    struct request *request;
    struct inquiry inquiries[MAX_NODES];
    size_t open_count;
};

static void destroy(void *holder)
{
    struct canvass *canvass = holder;
    for (size_t index = 0; index < COUNT_OF(canvass->inquiries); index++) {
        request_cancel(&canvass->inquiries[index].call);
    }
    free(canvass);
}

static void answered(struct request *call, const struct status *failure, struct bytes answer)
{
    struct inquiry *inquiry = CONTAINER_OF(call, struct inquiry, call);
    struct node_report report = {.node_id = inquiry->report->node_id, .answered = true};
    if (failure == NULL && report_decode(answer, &report)) {
        *inquiry->report = report;
    }
    struct canvass *canvass = inquiry->canvass;
    if (--canvass->open_count == 0) {
        struct request *request = canvass->request;
        destroy(canvass);
        request_finish(request, NULL, BYTES_EMPTY);
    }
}

void node_read_vitals(struct node *node, struct vitals *vitals)
{
    *vitals = (struct vitals){
        .consensus = consensus_state(node->consensus),
        .free_disk_size = node->disk->free_bytes(node->disk),
        .database_size = store_file_size(node->store),
        .buffered_size = store_buffered_size(node->store),
    };
    report_make(node, &vitals->report);
    for (size_t index = 0; index < node->topology->node_count; index++) {
        vitals->in_reach[index] = presence_note(node, node->topology->nodes[index].id) != NULL;
    }
}

void node_survey(struct node *node, struct survey *survey, struct request *request)
{
    struct canvass *canvass = NEW(struct canvass);
    canvass->request = request;
    request_hold(request, destroy, canvass);

    survey->report_count = node->topology->node_count;
    for (size_t index = 0; index < survey->report_count; index++) {
        uint32_t node_id = node->topology->nodes[index].id;
        survey->reports[index] = (struct node_report){.node_id = node_id};
        if (presence_note(node, node_id) == NULL) {
            continue;
        }
        struct inquiry *inquiry = &canvass->inquiries[canvass->open_count++];
        *inquiry = (struct inquiry){canvass, &survey->reports[index], {.done = answered}};
        struct call_options options = {
            .kind = CALL_REPORT,
            .node_id = node_id,
            .patience = SURVEY_PATIENCE,
        };
        calls_ask(node, &options, &inquiry->call);
    }
}
