#include "node/machine/sessions.h"

#include "base/memory.h"
#include "node/machine/spaces.h"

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

size_t sessions_outcomes_size(struct sessions *sessions, uint32_t node_id)
{
    size_t size = 0;
    const struct remembered *batch;
    LIST_FOREACH(batch, &find_or_add(sessions, node_id)->batches, link)
    {
        size += batch->outcome.size;
    }
    return size;
}

/* Each outcome is a value of its own, since all together can be more than SQLite takes in one. */
static void save_session(const struct session *session, struct store *store, struct buffer *key)
{
    struct buffer value = {0};
    const struct remembered *batch;
    LIST_FOREACH(batch, &session->batches, link)
    {
        struct batch_id id = {session->node_id, session->boot, batch->sequence};
        space_key(key, STATE_SESSIONS);
        batch_id_encode(&id, key);
        value.size = 0;
        batch_label_encode(&(struct batch_label){id, session->lowest_unanswered}, &value);
        buffer_append(&value, buffer_bytes(&batch->outcome));
        store_put_state(store, buffer_bytes(key), buffer_bytes(&value));
    }
    buffer_free(&value);
}

void sessions_save(const struct sessions *sessions, struct store *store)
{
    struct buffer key = {0};
    store_delete_state_range(store, space_range(&key, STATE_SESSIONS));
    const struct session *session;
    LIST_FOREACH(session, sessions, link)
    {
        save_session(session, store, &key);
    }
    buffer_free(&key);
}

struct restoration {
    struct sessions *sessions;
    bool whole;
};

/* A session always remembers its latest batch, so admitting them all again rebuilds it. */
static bool restore_batch(void *context, struct bytes key, struct bytes value)
{
    (void)key;
    struct restoration *restoration = context;
    struct reader reader = reader_of(value);
    struct batch_label label = batch_label_decode(&reader);
    bool repeated = false;
    struct buffer *outcome = sessions_admit(restoration->sessions, &label, &repeated);
    if (reader.failed || outcome == NULL || repeated) {
        restoration->whole = false;
        return false;
    }
    buffer_assign(outcome, reader.rest);
    return true;
}

bool sessions_restore(struct sessions *sessions, struct store *store)
{
    struct buffer keys = {0};
    struct restoration restoration = {sessions, true};
    store_visit_state(store, space_range(&keys, STATE_SESSIONS), restore_batch, &restoration);
    buffer_free(&keys);
    return restoration.whole;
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
