/* change_log.h: the records, of every origin, that some cluster may still need. */
#ifndef ROWBOAT_REPLICATION_CHANGE_LOG_H
#define ROWBOAT_REPLICATION_CHANGE_LOG_H

#include "replication/record.h"
#include "storage/store.h"

void change_log_append(struct store *store, struct log_place place, struct bytes record);

/* Removes the origin's records through `place`. */
void change_log_trim(struct store *store, struct log_place place);

/* The record lasts until the next call about the store's state. Returns false if there is none. */
bool change_log_find(struct store *store, struct log_place place, struct record *record);

/* Appends the origin's records from `first` on, each after its size, until `output` has `enough`.
 */
void change_log_read(struct store *store, struct log_place first, size_t enough,
                     struct buffer *output);

#endif
