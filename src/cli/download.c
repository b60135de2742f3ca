#include "cli/download.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/dialogue.h"
#include "storage/copy_message.h"

#define WAIT_PAUSE (20 * MILLISECOND)

enum {
    /* The node takes a second to say that it has no reply, so these are also seconds. */
    MAX_UNANSWERED_PULLS = COPY_STALL_LIMIT / SECOND,
    MAX_UNANSWERED_ASKS = 600, /* It serves one copy at a time. */
    MAX_WAITS = 10 * MINUTE / WAIT_PAUSE,
};

struct download {
    struct remote *remote;
    uint32_t receiver;
    struct copy_message offer;
    struct progress_line progress;
};

static void keep_message(void *context, uint32_t node_id, const struct bytes *parts,
                         size_t part_count)
{
    (void)node_id;
    buffer_append_all(context, parts, part_count);
}

/* If there is no reply, its kind is 0. */
static bool exchange(struct download *download, const struct copy_message *message,
                     struct copy_message *reply, struct status *status)
{
    static const struct copier_handlers handlers = {.send = keep_message};
    struct buffer encoded = {0};
    copy_message_send(&(struct copy_link){&handlers, &encoded}, 0, message);
    struct buffer arguments = {0};
    buffer_put_varint(&arguments, download->receiver);
    buffer_put_bytes(&arguments, buffer_bytes(&encoded));
    buffer_free(&encoded);

    *reply = (struct copy_message){0};
    struct bytes result;
    return remote_call(download->remote, ADMIN_EXPORT, &arguments, &result, status) &&
           (result.size == 0 || copy_message_decode(result, reply) ||
            remote_reject_answer(download->remote, status));
}

static bool find_least_index(struct remote *remote, uint64_t *index, struct status *status)
{
    struct reader reader = {0};
    if (!remote_call(remote, ADMIN_CATCH_UP, NULL, &reader.rest, status)) {
        return false;
    }
    *index = reader_varint(&reader);
    return reader_finished(&reader) || remote_reject_answer(remote, status);
}

static bool await_offer(struct download *download, struct status *status)
{
    struct copy_message ask = {.kind = COPY_ASK};
    if (!find_least_index(download->remote, &ask.index, status)) {
        return false;
    }
    for (int unanswered = 0, waits = 0; unanswered < MAX_UNANSWERED_ASKS && waits < MAX_WAITS;) {
        if (!exchange(download, &ask, &download->offer, status)) {
            return false;
        }
        if (download->offer.kind == COPY_OFFER) {
            return !download->offer.from_later_release ||
                   FAIL(status, STATUS_FAILED_PRECONDITION,
                        "the database of %s is of a later format; upgrade this program",
                        download->remote->address);
        }
        if (download->offer.kind == COPY_WAIT) {
            waits++;
            progress_line_show(&download->progress, "the node is writing out its buffer");
            usleep(WAIT_PAUSE);
        } else {
            unanswered++;
            progress_line_show(&download->progress, "the node is busy with an earlier copy");
        }
    }
    return FAIL(status, STATUS_UNAVAILABLE,
                "%s offers no copy: it is busy with another, or its disk is full",
                download->remote->address);
}

static bool pull(struct download *download, uint64_t offset, struct bytes *chunk,
                 struct status *status)
{
    const struct copy_message *offer = &download->offer;
    struct copy_message question = {.kind = COPY_PULL, .image = offer->image, .offset = offset};
    for (int unanswered = 0; unanswered < MAX_UNANSWERED_PULLS; unanswered++) {
        struct copy_message reply;
        if (!exchange(download, &question, &reply, status)) {
            return false;
        }
        if (reply.kind == COPY_CHUNK && reply.image == offer->image && reply.offset == offset &&
            reply.data.size == MIN(offer->size - offset, COPY_CHUNK_SIZE)) {
            *chunk = reply.data;
            return true;
        }
    }
    return FAIL(status, STATUS_UNAVAILABLE,
                "%s has given up the copy, after a restart or a long pause; run this again",
                download->remote->address);
}

static bool pull_all(struct download *download, database_sink *sink, void *context,
                     struct status *status)
{
    uint64_t size = download->offer.size;
    bool sound = true;
    for (uint64_t offset = 0; sound && offset < size; offset += COPY_CHUNK_SIZE) {
        struct bytes chunk;
        sound = pull(download, offset, &chunk, status) && sink(context, size, chunk, status);
        progress_line_show_size(&download->progress, offset, size);
    }
    struct copy_message farewell = {.kind = COPY_DONE, .image = download->offer.image};
    struct copy_message reply;
    struct status ignored; /* The node lets go by itself before long. */
    exchange(download, &farewell, &reply, &ignored);
    return sound;
}

bool download_database(struct remote *remote, database_sink *sink, void *context,
                       struct status *status)
{
    struct download download = {remote, arc4random(), .progress.label = "Copying the database"};
    bool copied = await_offer(&download, status) && pull_all(&download, sink, context, status);
    progress_line_end(&download.progress);
    return copied;
}
