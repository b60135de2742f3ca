/* history.h: the shape of a Raft log without its payloads: each entry's term, and the memberships.
 * Its memory grows with elections and changes, not with entries. */
#ifndef ROWBOAT_NODE_RAFT_HISTORY_H
#define ROWBOAT_NODE_RAFT_HISTORY_H

#include "node/raft/entry.h"

struct term_run {
    uint64_t first_index;
    uint64_t term;
};

struct change {
    uint64_t index;
    struct membership membership;
};

/* Read the fields freely; change them through the functions. */
struct history {
    uint64_t first_index; /* At most one past the marker. */
    uint64_t last_index;  /* One before `first_index` if there are no entries. */
    struct marker marker;
    struct term_run *runs;
    size_t run_count;
    size_t run_capacity;
    struct change *changes; /* Those after the marker, in order. */
    size_t change_count;
    size_t change_capacity;
};

#define HISTORY_EMPTY ((struct history){.first_index = 1})

void history_free(struct history *history);

/* Drops all entries. The next one will have `first_index`. */
void history_restart(struct history *history, uint64_t first_index);

/* Drops the entries from `index` on, which is at most one past the last. */
void history_truncate(struct history *history, uint64_t index);

void history_append(struct history *history, const struct entry *entry);

/* Also forgets the entries before `first_index`. */
void history_set_marker(struct history *history, const struct marker *marker, uint64_t first_index);

/* 0 unless `index` is that of an entry or of the marker. */
uint64_t history_term_at(const struct history *history, uint64_t index);

/* The newest membership, committed or not. Valid until the history changes. */
const struct membership *history_membership(const struct history *history);
uint64_t history_membership_index(const struct history *history);

/* Describes an entry after the present marker. */
struct marker history_marker_at(const struct history *history, uint64_t index);

#endif
