/* raft_message_fuzz.c: a libFuzzer target. A Raft message must be refused, or be fit for libraft
 * and survive being encoded and decoded again. */
#include "base/assert.h"
#include "node/raft/message.h"
#include "node/raft/translate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_entries(const struct message *message)
{
    uint64_t term = message->log_term;
    for (size_t index = 0; index < message->entry_count; index++) {
        struct raft_entry entry = translate_entry(&message->entries[index]);
        ASSERT(entry.term != 0 && entry.term >= term && entry.term <= message->term);
        term = entry.term;
        raft_free(entry.buf.base);
    }
}

/* Returns false if the input is refused. */
static bool recode(struct bytes input, struct buffer *output)
{
    struct message message;
    struct entry entries[MESSAGE_MAX_ENTRIES];
    if (!message_decode(input, &message, entries)) {
        return false;
    }
    check_entries(&message);
    struct raft_snapshot_metadata metadata = translate_marker(&message.marker);
    raft_configuration_close(&metadata.configuration);

    struct buffer head = {0};
    struct bytes parts[MESSAGE_MAX_PARTS];
    size_t count = message_encode(&message, &head, parts);
    buffer_append_all(output, parts, count);
    buffer_free(&head);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer once = {0};
    struct buffer twice = {0};
    if (recode(bytes_of(data, size), &once)) {
        ASSERT(once.size <= size && recode(buffer_bytes(&once), &twice));
        ASSERT(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
    }
    buffer_free(&twice);
    buffer_free(&once);
    return 0;
}
