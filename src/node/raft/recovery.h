/* recovery.h: reads the Raft log at start-up, and tells a torn write from damage.
 *
 * A frame is written only once the one before it is synced. So a bad frame with a sound one
 * anywhere after it was synced, and is damage. A bad last frame is taken for a torn write; an idle
 * log ends in a frame with no news, so that nothing of value stays last for long. */
#ifndef ROWBOAT_NODE_RAFT_RECOVERY_H
#define ROWBOAT_NODE_RAFT_RECOVERY_H

#include "node/raft/group.h"
#include "node/raft/history.h"
#include "node/raft/segment_writer.h"
#include "node/raft/spans.h"

/* The caller owns all of these, and frees them even after a failure. They start empty. */
struct recovery {
    struct segment_writer *writer;
    struct log_state *state;
    struct history *history;
    struct spans *spans;
};

/* Leaves the writer ready, with all that was recovered synced. Damage is DATA_LOSS, and changes
 * nothing on disk. So is the lack of any log, unless `may_create`. */
bool recovery_run(const struct recovery *recovery, bool may_create, struct status *status);

#endif
