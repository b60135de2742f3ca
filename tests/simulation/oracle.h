/* oracle.h: knows every change that any cluster made, and at which entry of its log each cluster
 * took it, and so what any node should hold at any entry. */
#ifndef ROWBOAT_TESTS_SIMULATION_ORACLE_H
#define ROWBOAT_TESTS_SIMULATION_ORACLE_H

#include "consistency/progress.h"
#include "tests/model/merge_reference.h"

enum {
    CLUSTER_ID_LIMIT = 12 /* Arrays are indexed by cluster id. */
};

struct world;

/* An entry of one cluster's log, as its first replica applied it. */
struct moment {
    uint32_t cluster_id;
    uint64_t index;
    int64_t time;
};

/* An entry index for each cluster. */
struct frontier {
    uint64_t indexes[CLUSTER_ID_LIMIT];
};

struct known_change {
    uint32_t table_id;
    struct bytes key;
    bool covers_prefix; /* Of every row that starts with `key`. */
    struct bytes idempotency_token;
    struct stamped_change effect;
    struct log_place place;
    struct moment arrivals[CLUSTER_ID_LIMIT]; /* The index is 0 where it has not arrived. */
};

struct cluster_facts {
    bool exists;
    bool leaving;  /* Its removal has been asked for. */
    bool forsaken; /* Even at the cost of the writes that it has not shipped. */
    uint64_t latest_stamp;
    uint64_t *digests; /* Of each entry and its effects, or 0. */
    size_t digest_count;
    size_t digest_capacity;
    uint64_t witnessed_index; /* Up to this step of this entry, all is in the oracle. */
    size_t witnessed_step;
};

struct oracle {
    struct cluster_facts clusters[CLUSTER_ID_LIMIT];
    struct frontier promised; /* Clients have been shown this much, so later reads must have it. */
    struct known_change **changes;
    size_t change_count;
    size_t change_capacity;
    struct plain_row row;
};

void oracle_free(struct oracle *oracle);

/* Copies a change that begins at the moment, and borrows its bytes. */
const struct known_change *oracle_add(struct world *world, struct moment moment,
                                      const struct known_change *change);

/* The cluster has applied the record at `place`. */
void oracle_deliver(struct oracle *oracle, struct moment moment, struct log_place place);

/* A new cluster starts from a copy of another's database, which stands at `source.index`. */
void oracle_copy(struct oracle *oracle, struct moment source, uint32_t cluster_id);

void oracle_promise(struct oracle *oracle, struct moment moment);

bool change_has_arrived(const struct known_change *change, struct moment moment);

/* Whether a removal without its cluster's consent may have lost it. */
bool change_may_be_lost(const struct oracle *oracle, const struct known_change *change);

/* The row as a reader should see it at the moment. Valid until the next call. */
const struct plain_row *oracle_read(struct oracle *oracle, struct moment moment,
                                    const struct table *table, struct bytes key);

/* Checks that every cluster has all that any had made by the frontier. Later reads must see it. */
void oracle_verify_spread(struct world *world, const struct frontier *made, const char *claim);

#endif
