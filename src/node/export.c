#include "node/export.h"

#include "node/waits.h"
#include "storage/copier.h"
#include "storage/copy_message.h"

#define REPLY_PATIENCE SECOND

/* No node has an id with this bit. */
#define OUTSIDER (UINT32_C(1) << 31)

struct export_turn {
    struct request *request;
    uint32_t receiver_id;
    bool finished;
    struct buffer reply;
    struct wait wait;
    LIST_ENTRY(export_turn) link;
};

static void destroy(void *holder)
{
    struct export_turn *turn = holder;
    wait_cancel(&turn->wait);
    LIST_REMOVE(turn, link);
    buffer_free(&turn->reply);
    free(turn);
}

static bool is_finished(struct wait *wait)
{
    return CONTAINER_OF(wait, struct export_turn, wait)->finished;
}

static void finish(struct wait *wait, bool met)
{
    (void)met;
    struct export_turn *turn = CONTAINER_OF(wait, struct export_turn, wait);
    request_finish(turn->request, NULL, buffer_bytes(&turn->reply));
    destroy(turn);
}

void node_export(struct node *node, uint32_t receiver, struct bytes message,
                 struct request *request)
{
    struct copy_message decoded;
    struct export_turn *turn = NEW(struct export_turn);
    turn->request = request;
    turn->receiver_id = receiver | OUTSIDER;
    turn->finished = !copy_message_decode(message, &decoded) || decoded.kind == COPY_DONE;
    turn->wait = (struct wait){.is_met = is_finished, .finish = finish};
    LIST_INSERT_HEAD(&node->export_turns, turn, link);
    request_hold(request, destroy, turn);
    wait_begin(node, &turn->wait, REPLY_PATIENCE);
    copier_receive(node->copier, turn->receiver_id, message);
}

uint64_t node_applied_index(const struct node *node)
{
    return consensus_state(node->consensus)->applied_index;
}

bool export_take_reply(struct node *node, uint32_t receiver_id, const struct bytes *parts,
                       size_t part_count)
{
    struct export_turn *turn;
    LIST_FOREACH(turn, &node->export_turns, link)
    {
        if (turn->receiver_id == receiver_id && !turn->finished) {
            buffer_append_all(&turn->reply, parts, part_count);
            turn->finished = true;
            node_review_soon(node);
        }
    }
    return (receiver_id & OUTSIDER) != 0;
}
