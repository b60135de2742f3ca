/* tokens.h: one is consistent only once every cluster has all that had been acknowledged before. */
#ifndef ROWBOAT_TESTS_SIMULATION_TOKENS_H
#define ROWBOAT_TESTS_SIMULATION_TOKENS_H

#include "tests/simulation/workload.h"

struct token {
    uint32_t table_id;
    struct frontier covered;
    struct bytes text; /* Empty until it has been issued. */
    struct call call;
    bool busy;
    bool consistent;
    SLIST_ENTRY(token) link;
};

/* The host goes on to check the token at once. */
void token_generate(struct host *host, const struct table *table);

/* Checks the newest token of the table that has yet to be found consistent. */
void token_check(struct host *host, const struct table *table);

#endif
