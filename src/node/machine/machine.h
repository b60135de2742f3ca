/* machine.h: the replicated state of one cluster, and how an entry of its Raft log changes it.
 *
 * Replicas that apply the same entries reach the same state: nothing here reads a clock or true
 * randomness, or depends on when the store flushes. */
#ifndef ROWBOAT_NODE_MACHINE_MACHINE_H
#define ROWBOAT_NODE_MACHINE_MACHINE_H

#include "consistency/ledger.h"
#include "model/execute.h"
#include "model/topology.h"
#include "node/machine/inspections.h"
#include "node/machine/sessions.h"
#include "storage/store.h"

/* Only the files of this folder change it. */
struct machine {
    struct store *store;
    struct catalog *catalog;
    struct ledger ledger;
    uint64_t deployment_id;
    uint64_t topology_version; /* These four follow the topology in the catalog. */
    uint32_t last_cluster_id;
    uint32_t home_id;
    bool leaving;
    int64_t time; /* Of the last entry. Never falls. */
    uint64_t latest_stamp;
    struct sessions sessions;

    struct inspections inspections;
    struct executor executor;
    struct buffer record; /* The effects of the entry being applied. */
    uint64_t record_catalog_version;
    bool unsettled; /* The ledger has changed during this entry. */
    struct buffer result;
    struct buffer scratch;
};

/* What became of the batch that an entry completed. */
struct applied_batch {
    struct batch_id id;   /* Its node is 0 if the entry completed none. */
    bool answered;        /* Otherwise its sender no longer waits. */
    struct bytes outcome; /* Valid until the next entry. */
    size_t staged_size;   /* Of the parts so far, if the entry was one of a large batch's first. */
};

/* Reads the state from the store, which it borrows; that of a new store is the topology's founding
 * state. Call machine_close() even after a failure. */
bool machine_open(struct machine *machine, struct store *store, const struct topology *topology,
                  uint32_t cluster_id, struct status *status);
void machine_close(struct machine *machine);

/* Puts the state that is kept in memory into the store, before a flush. */
void machine_save(struct machine *machine);

/* Fails only if the entry is unreadable, in which case the node must stop. */
bool machine_apply(struct machine *machine, struct bytes encoded, struct applied_batch *batch,
                   struct status *status);

#endif
