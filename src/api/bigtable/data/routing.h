/* routing.h: takes a read to a cluster of its route, and to the next if that one fails. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_ROUTING_H
#define ROWBOAT_API_BIGTABLE_DATA_ROUTING_H

#include "api/bigtable/call.h"
#include "api/bigtable/data/key_set.h"

struct read_steps {
    /* In this node's cluster, once the store has every acknowledged write. */
    call_step *read_here;

    /* On another node, through node_query(). */
    enum query_kind query_kind;
    void (*write_question)(const struct call *call, struct buffer *question);
    call_success *take_answer;
};

/* The call's state must start with this. Set the first two fields and zero the rest. */
struct routing {
    const struct read_steps *steps;
    struct route route;  /* The clusters that have not failed. */
    uint32_t cluster_id; /* The one in use, or 0. */
    bool is_local;
};

/* Runs `read_here` or `take_answer`, now or later, or else fails the call. A read that goes in
 * slices calls this for each, and stays with its cluster for as long as that answers. */
void routing_read(struct call *call);

/* Every question starts with a version, a table's id and a set of row keys. */
void question_put_head(struct buffer *question, uint32_t table_id, struct key_set rows);

/* The set lives in `arena` and borrows from the input. An unknown version fails the reader. */
void question_read_head(struct reader *question, struct arena *arena, uint32_t *table_id,
                        struct key_set *rows);

/* For a question or answer that does not decode. Returns false. */
bool question_fail_unreadable(struct status *status);

#endif
