#include "node/machine/sessions.h"

#include "base/memory.h"

struct remembered {
    uint64_t sequence;
    struct buffer outcome;
    LIST_ENTRY(remembered) link;
};

struct session {
    uint32_t node_id;
    uint64_t boot;
    uint64_t lowest_unanswered;
    LIST_HEAD(, remembered) batches; /* No more than the proposer's window. */
    LIST_ENTRY(session) link;
};

static struct session *find_or_add(struct sessions *sessions, uint32_t node_id)
{
    struct session *session;
    LIST_FOREACH(session, sessions, link)
    {
        if (session->node_id == node_id) {
            return session;
        }
    }
    session = NEW(struct session);
    session->node_id = node_id;
    LIST_INSERT_HEAD(sessions, session, link);
    return session;
}

static void forget_before(struct session *session, uint64_t sequence)
{
    struct remembered *batch;
    struct remembered *next;
    LIST_FOREACH_SAFE(batch, &session->batches, link, next)
    {
        if (batch->sequence < sequence) {
            LIST_REMOVE(batch, link);
            buffer_free(&batch->outcome);
            free(batch);
        }
    }
}

static struct buffer *remember(struct session *session, uint64_t sequence, bool *repeated)
{
    struct remembered *batch;
    LIST_FOREACH(batch, &session->batches, link)
    {
        if (batch->sequence == sequence) {
            *repeated = true;
            return &batch->outcome;
        }
    }
    batch = NEW(struct remembered);
    batch->sequence = sequence;
    LIST_INSERT_HEAD(&session->batches, batch, link);
    *repeated = false;
    return &batch->outcome;
}

struct buffer *sessions_admit(struct sessions *sessions, const struct batch_label *label,
                              bool *repeated)
{
    struct session *session = find_or_add(sessions, label->id.node_id);
    if (label->id.boot < session->boot) {
        return NULL;
    }
    if (label->id.boot > session->boot) {
        forget_before(session, UINT64_MAX);
        session->boot = label->id.boot;
        session->lowest_unanswered = 0;
    }
    if (label->lowest_unanswered > session->lowest_unanswered) {
        session->lowest_unanswered = label->lowest_unanswered;
        forget_before(session, session->lowest_unanswered);
    }
    if (label->id.sequence < session->lowest_unanswered) {
        return NULL;
    }
    return remember(session, label->id.sequence, repeated);
}

/* A session always remembers its latest batch, so admitting them all again rebuilds it. */
void sessions_encode(const struct sessions *sessions, struct buffer *output)
{
    const struct session *session;
    LIST_FOREACH(session, sessions, link)
    {
        const struct remembered *batch;
        LIST_FOREACH(batch, &session->batches, link)
        {
            struct batch_id id = {session->node_id, session->boot, batch->sequence};
            batch_label_encode(&(struct batch_label){id, session->lowest_unanswered}, output);
            buffer_put_bytes(output, buffer_bytes(&batch->outcome));
        }
    }
}

void sessions_decode(struct reader *reader, struct sessions *sessions)
{
    while (reader_has_more(reader)) {
        struct batch_label label = batch_label_decode(reader);
        bool repeated = false;
        struct buffer *outcome = sessions_admit(sessions, &label, &repeated);
        if (outcome == NULL || repeated) {
            reader_fail(reader);
        } else {
            buffer_assign(outcome, reader_bytes(reader));
        }
    }
}

void sessions_free(struct sessions *sessions)
{
    struct session *session;
    struct session *next;
    LIST_FOREACH_SAFE(session, sessions, link, next)
    {
        forget_before(session, UINT64_MAX);
        free(session);
    }
    LIST_INIT(sessions);
}
