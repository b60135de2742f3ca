/* translate.h: Rowboat's types to libraft's and back, field by field. core_step.c says who
 * frees what. */
#ifndef ROWBOAT_NODE_RAFT_TRANSLATE_H
#define ROWBOAT_NODE_RAFT_TRANSLATE_H

#include <raft.h>

#include "node/raft/message.h"

/* libraft wants addresses, but messages are routed by id. */
#define UNUSED_ADDRESS "-"

/* These three allocate with raft_malloc(). */
struct raft_configuration translate_membership(const struct membership *membership);
struct raft_buffer translate_change(const struct membership *membership);
struct raft_snapshot_metadata translate_marker(const struct marker *marker);

/* Only a change has a payload. The caller passes `buf.base` to raft_free(). */
struct raft_entry translate_entry(const struct entry *entry);

/* Both leave out entries and markers, but keep the number of entries. */
struct raft_message translate_incoming(uint32_t sender_id, const struct message *message);
struct message translate_outgoing(const struct raft_message *message);

#endif
