/* simulation.h: one seeded life of a whole deployment. See README.md. */
#ifndef ROWBOAT_TESTS_SIMULATION_SIMULATION_H
#define ROWBOAT_TESTS_SIMULATION_SIMULATION_H

#include <stdint.h>
#include <stdio.h>

/* What a run got round to. A check that is never reached proves nothing. */
enum feat {
    FEAT_WRITE_ACKNOWLEDGED,
    FEAT_WRITE_REFUSED,
    FEAT_WRITE_IN_DOUBT,
    FEAT_WRITE_DEDUPLICATED,
    FEAT_READ,
    FEAT_TOKEN_CONSISTENT,
    FEAT_TOKEN_NOT_YET,
    FEAT_ROWS_DROPPED,
    FEAT_ROW_COLLECTED,
    FEAT_CATALOG_EDITED,
    FEAT_CRASH,
    FEAT_PAUSE,
    FEAT_GRACEFUL_STOP,
    FEAT_HALT,
    FEAT_COPY_INSTALLED,
    FEAT_MEMBER_ADDED, /* From here on, each is also a task that the administrator may draw. */
    FEAT_MEMBER_REMOVED,
    FEAT_MEMBER_WIPED,
    FEAT_LEADER_MOVED,
    FEAT_CLUSTER_ADDED,
    FEAT_CLUSTER_RETIRED,
    FEAT_CLUSTER_EXPELLED,
    FEAT_HOME_MOVED,
    FEAT_TABLE_MOVED,
    FEAT_COUNT,
};

struct summary {
    uint64_t feats[FEAT_COUNT];
    int64_t duration;
    uint64_t digest; /* Of all that was applied, and when. */
};

const char *feat_name(enum feat feat);

/* Adds to the summary. At the first violation it says what is wrong, on stderr, and aborts. `trace`
 * may be NULL. */
void simulation_run(uint64_t seed, FILE *trace, struct summary *summary);

#endif
