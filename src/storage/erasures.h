/* erasures.h: deletions of many rows, or of a family, that have yet to be swept or become stable.
 */
#ifndef ROWBOAT_STORAGE_ERASURES_H
#define ROWBOAT_STORAGE_ERASURES_H

#include "base/arena.h"
#include "model/fragment.h"
#include "storage/database.h"

/* The stamp of a dropped table or family: above every item, and stable from the start. */
#define ERASED_FOR_GOOD UINT64_MAX

struct erasure {
    struct bytes prefix;     /* Of stored row keys. */
    struct bytes family_key; /* Empty for whole rows. */
    uint64_t stamp;
    struct bytes resume; /* The first key that has not been swept; empty when all have. */
};

/* A zeroed set is empty. */
struct erasures {
    struct erasure *sorted; /* By prefix. */
    size_t count;
    size_t capacity;
    struct arena arena;
};

/* Leaves the set empty and usable. */
void erasures_free(struct erasures *erasures);

/* Copies the erasure. */
void erasures_add(struct erasures *erasures, const struct erasure *erasure);

/* The stamp below which the row's items are erased, or 0. */
uint64_t erasures_floor(const struct erasures *erasures, struct bytes row);

/* Replaces the set with the database's. */
void erasures_load(struct erasures *erasures, struct database *database);

/* Adds the set to the database's. Of two with one prefix and family, the later is kept. */
void erasures_store(const struct erasures *erasures, struct database *database);

void erasure_store_progress(const struct erasure *erasure, struct database *database);
void erasure_forget(const struct erasure *erasure, struct database *database);

/* A floor as the row tombstone that it stands for. A zeroed one can be begun, and reused. */
struct erasure_source {
    struct buffer fragment;
    struct fragment_reader reader;
};

struct item_source *erasure_source_begin(struct erasure_source *source, uint64_t floor);
void erasure_source_free(struct erasure_source *source);

#endif
