/* ledger.h: who has seen what, as far as one cluster knows. Replicated state, with no I/O.
 *
 * Invariant: the ledger counts another cluster's progress only after this cluster has applied all
 * that the progress names. So once every cluster is known to have a record, nothing that any of
 * them did before applying it is still on its way here. Such a record is "stable". */
#ifndef ROWBOAT_CONSISTENCY_LEDGER_H
#define ROWBOAT_CONSISTENCY_LEDGER_H

#include "consistency/progress.h"

/* The numbers are stored. */
enum standing {
    STANDING_MEMBER = 0,
    /* No longer listened to. It still holds stability back, since a member that has yet to hear of
     * the expulsion may take more of its records. */
    STANDING_EXPELLED = 1,
    /* Every member has heard. It is forgotten when its last record is stable. */
    STANDING_GONE = 2,
};

struct account {
    uint32_t cluster_id;
    enum standing standing;
    struct log_place expulsion; /* The record that expelled it. */
    struct progress seen;       /* What it is known to have applied. */
    uint64_t stable_position;   /* Of its own records. Never falls. */
    uint64_t stable_stamp;
};

struct ledger {
    uint32_t own_id;
    struct account accounts[MAX_ORIGINS];
    size_t count;
};

/* NULL for a cluster that has not been added yet, or has been forgotten. */
const struct account *ledger_find(const struct ledger *ledger, uint32_t cluster_id);

bool ledger_is_member(const struct ledger *ledger, uint32_t cluster_id);

/* What this cluster has applied. */
const struct progress *ledger_applied(const struct ledger *ledger);

/* Whether `progress` has all that `other` names, leaving out origins that the ledger lacks. That is
 * safe: to name a cluster that is new, `other` must also name the record that adds it. */
bool ledger_covers(const struct ledger *ledger, const struct progress *progress,
                   const struct progress *other);

bool ledger_is_stable(const struct ledger *ledger, struct log_place place);
struct horizon ledger_horizon(const struct ledger *ledger);

/* Returns false if there is no room. */
bool ledger_add(struct ledger *ledger, uint32_t cluster_id);

/* Makes a copy of another cluster's ledger that of `own_id`, which must be a member. */
void ledger_inherit(struct ledger *ledger, uint32_t own_id);

/* Of two expulsions that cross, every cluster keeps the one from the lower origin. */
void ledger_expel(struct ledger *ledger, uint32_t cluster_id, struct log_place expulsion);

void ledger_note_applied(struct ledger *ledger, struct log_place place);

/* Counts what a cluster has applied, if this one has applied it too. */
void ledger_note_seen(struct ledger *ledger, uint32_t cluster_id, const struct progress *seen);

struct ledger_observer {
    /* The origin's records through `place` are now stable. Returns the stamp of that one. */
    uint64_t (*stabilized)(void *context, struct log_place place);
    void (*gone)(void *context, const struct account *account);
    void *context;
};

/* Draws the conclusions from what has been noted. */
void ledger_settle(struct ledger *ledger, const struct ledger_observer *observer);

/* Leaves out `own_id`, so that a new cluster can start from a copy of another's ledger. */
void ledger_encode(const struct ledger *ledger, struct buffer *output);
void ledger_decode(struct reader *reader, struct ledger *ledger);

#endif
