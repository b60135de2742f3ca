/* sessions.h: which batches have been applied, so that one that is sent again takes effect once. */
#ifndef ROWBOAT_NODE_MACHINE_SESSIONS_H
#define ROWBOAT_NODE_MACHINE_SESSIONS_H

#include "base/containers.h"
#include "node/machine/payload.h"
#include "storage/store.h"

/* One for each node that has proposed to this cluster. */
LIST_HEAD(sessions, session);

/* Forgets what the label's sender no longer waits for, and returns the outcome of the labelled
 * batch, which is new and to be filled in unless `*repeated`. Returns NULL for a batch that must be
 * ignored, because its sender has given up on it or restarted. */
struct buffer *sessions_admit(struct sessions *sessions, const struct batch_label *label,
                              bool *repeated);

/* Of all that are remembered for the node. */
size_t sessions_outcomes_size(struct sessions *sessions, uint32_t node_id);

void sessions_save(const struct sessions *sessions, struct store *store);

/* Into empty sessions. Returns false if what was saved is damaged. */
bool sessions_restore(struct sessions *sessions, struct store *store);

/* Leaves them empty and usable. */
void sessions_free(struct sessions *sessions);

#endif
