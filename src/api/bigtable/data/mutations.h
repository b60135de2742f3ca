/* mutations.h: a request's mutations and rules as the model's, checked for form. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_MUTATIONS_H
#define ROWBOAT_API_BIGTABLE_DATA_MUTATIONS_H

#include "bigtable_data.pb-c.h"
#include "model/command.h"
#include "model/table.h"

#define MAX_QUALIFIER_SIZE (16 * KIB)
#define MIN_IDEMPOTENCY_TOKEN_SIZE ((size_t)8)
#define MAX_IDEMPOTENCY_TOKEN_SIZE KIB

enum {
    MAX_MUTATIONS = 100000 /* In a request, or in each list of a CheckAndMutateRow. */
};

/* Results live in `arena` and borrow from the request. Every failure is INVALID_ARGUMENT. */
struct mutation_converter {
    const struct table *table;
    struct arena *arena;
    /* Not a fault yet: families are judged when the command is executed. */
    bool saw_unknown_family;
};

/* Fails unless `count` is from 1 to MAX_MUTATIONS. */
bool mutations_check_count(size_t count, struct status *status);

/* These leave the count to mutations_check_count(). */
bool mutations_convert(struct mutation_converter *converter, Pb__Mutation *const *sources,
                       size_t count, struct mutation_list *list, struct status *status);
bool mutations_convert_rules(struct mutation_converter *converter,
                             Pb__ReadModifyWriteRule *const *sources, size_t count,
                             struct mutation_list *list, struct status *status);

/* `source` may be NULL, which gives an empty token. */
bool idempotency_convert(const Pb__Idempotency *source, struct bytes *token, struct status *status);

/* Fails with FAILED_PRECONDITION if an earlier attempt's token may have been forgotten by `now`. */
bool idempotency_check_age(const Pb__Idempotency *source, int64_t now, struct status *status);

#endif
