#include "node/raft/history.h"

#include "base/assert.h"
#include "base/memory.h"

void history_free(struct history *history)
{
    free(history->runs);
    free(history->changes);
    *history = HISTORY_EMPTY;
}

void history_restart(struct history *history, uint64_t first_index)
{
    history->first_index = first_index;
    history->last_index = first_index - 1;
    history->run_count = 0;
    history->change_count = 0;
}

void history_truncate(struct history *history, uint64_t index)
{
    ASSERT(index >= history->first_index && index <= history->last_index + 1);
    while (history->run_count > 0 && history->runs[history->run_count - 1].first_index >= index) {
        history->run_count--;
    }
    while (history->change_count > 0 && history_membership_index(history) >= index) {
        history->change_count--;
    }
    history->last_index = index - 1;
}

void history_append(struct history *history, const struct entry *entry)
{
    uint64_t index = ++history->last_index;
    if (history->run_count == 0 || history->runs[history->run_count - 1].term != entry->term) {
        history->runs = memory_grow(history->runs, &history->run_capacity, history->run_count + 1,
                                    sizeof *history->runs);
        history->runs[history->run_count++] = (struct term_run){index, entry->term};
    }
    if (entry->type == ENTRY_CHANGE) {
        history->changes = memory_grow(history->changes, &history->change_capacity,
                                       history->change_count + 1, sizeof *history->changes);
        history->changes[history->change_count++] = (struct change){index, entry_membership(entry)};
    }
}

static void forget_runs(struct history *history)
{
    size_t kept = 0;
    for (size_t run = 0; run < history->run_count; run++) {
        bool is_last = run + 1 == history->run_count;
        if (is_last || history->runs[run + 1].first_index > history->first_index) {
            history->runs[kept++] = history->runs[run];
        }
    }
    history->run_count = kept;
}

static void forget_changes(struct history *history)
{
    size_t kept = 0;
    for (size_t change = 0; change < history->change_count; change++) {
        if (history->changes[change].index > history->marker.index) {
            history->changes[kept++] = history->changes[change];
        }
    }
    history->change_count = kept;
}

void history_set_marker(struct history *history, const struct marker *marker, uint64_t first_index)
{
    ASSERT(first_index >= history->first_index && first_index <= marker->index + 1);
    ASSERT(marker->index <= history->last_index);
    history->marker = *marker;
    history->first_index = first_index;
    forget_runs(history);
    forget_changes(history);
}

uint64_t history_term_at(const struct history *history, uint64_t index)
{
    if (index < history->first_index || index > history->last_index) {
        return index == history->marker.index ? history->marker.term : 0;
    }
    size_t run = history->run_count - 1;
    while (history->runs[run].first_index > index) {
        run--;
    }
    return history->runs[run].term;
}

const struct membership *history_membership(const struct history *history)
{
    size_t count = history->change_count;
    return count == 0 ? &history->marker.membership : &history->changes[count - 1].membership;
}

uint64_t history_membership_index(const struct history *history)
{
    size_t count = history->change_count;
    return count == 0 ? history->marker.membership_index : history->changes[count - 1].index;
}

struct marker history_marker_at(const struct history *history, uint64_t index)
{
    ASSERT(index > history->marker.index && index <= history->last_index);
    struct marker marker = history->marker;
    marker.index = index;
    marker.term = history_term_at(history, index);
    for (size_t change = 0; change < history->change_count; change++) {
        if (history->changes[change].index <= index) {
            marker.membership_index = history->changes[change].index;
            marker.membership = history->changes[change].membership;
        }
    }
    return marker;
}
