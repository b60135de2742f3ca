#include "storage/copy_receiver.h"

#include <inttypes.h>

#include "storage/store_internal.h"

#define TICK (100 * MILLISECOND)
#define PULL_TIMEOUT SECOND

/* Syncing as it goes keeps the last sync short, and the log's syncs from queueing behind it. */
#define SYNC_INTERVAL (64 * MIB)

enum phase {
    IDLE,
    ASKING,
    PULLING,
    INSTALLING, /* The file is whole and synced; waiting for the store to be still. */
    GIVING_UP,  /* Waiting for writes to finish. */
};

struct slot {
    struct job job;
    struct copy_receiver *receiver;
    enum {
        SLOT_FREE,
        SLOT_PULLED,
        SLOT_WRITING
    } state;
    uint64_t offset;
    int64_t pull_time;
    struct buffer data;
    bool sync_after;
    bool written;
    struct status failure;
};

struct copy_receiver {
    struct store *store;
    struct runtime *runtime;
    const struct copy_link *link;
    struct timer tick;

    enum phase phase;
    uint32_t sender_id;
    uint64_t index; /* The least that will do, and then that of the offer. */
    int64_t progress_time;
    uint64_t image;
    uint64_t size;
    uint64_t pulled_size;
    uint64_t received_size;
    uint64_t written_size;
    struct disk_file *file;
    struct slot slots[COPY_WINDOW];
};

static void tell_sender(struct copy_receiver *receiver, enum copy_message_kind kind,
                        uint64_t offset)
{
    struct copy_message message = {
        .kind = kind, .image = receiver->image, .index = receiver->index, .offset = offset};
    copy_message_send(receiver->link, receiver->sender_id, &message);
}

static void close_file(struct copy_receiver *receiver)
{
    if (receiver->file != NULL) {
        receiver->file->close(receiver->file);
        receiver->file = NULL;
    }
    for (size_t index = 0; index < COPY_WINDOW; index++) {
        receiver->slots[index].state = SLOT_FREE;
        buffer_free(&receiver->slots[index].data);
    }
}

static bool is_writing(const struct copy_receiver *receiver)
{
    return receiver->written_size < receiver->received_size;
}

static void end_fetch(struct copy_receiver *receiver)
{
    receiver->phase = IDLE;
    timer_stop(&receiver->tick);
}

static void discard(struct copy_receiver *receiver)
{
    struct disk *disk = receiver->store->options.disk;
    struct status status;
    close_file(receiver);
    if (!disk->remove(disk, PARTIAL_COPY_FILE, &status)) {
        runtime_halt(receiver->runtime, &status);
    }
    end_fetch(receiver);
    tell_sender(receiver, COPY_DONE, 0);
}

static void give_up(struct copy_receiver *receiver, const char *reason)
{
    LOG_WARNING(&receiver->runtime->logger, "gave up copying the database of node %" PRIu32 ": %s",
                receiver->sender_id, reason);
    receiver->phase = GIVING_UP;
}

static void fail(struct copy_receiver *receiver, const struct status *failure)
{
    if (failure->code != STATUS_RESOURCE_EXHAUSTED) {
        runtime_halt(receiver->runtime, failure);
    }
    if (receiver->phase != GIVING_UP) {
        give_up(receiver, failure->message);
    }
}

static void try_to_install(struct copy_receiver *receiver)
{
    struct store *store = receiver->store;
    if (store->last_index > receiver->index) {
        flusher_resume(&store->flusher);
        give_up(receiver, "this node has caught up without it");
    } else if (store->flusher.hold == FILE_FREE && flusher_pause(&store->flusher)) {
        close_file(receiver);
        store_install_copy(store);
        LOG_INFO(&receiver->runtime->logger,
                 "installed a copy of the database of node %" PRIu32 ", at entry %" PRIu64,
                 receiver->sender_id, store->flushed_index);
        end_fetch(receiver);
        tell_sender(receiver, COPY_DONE, 0);
        receiver->link->handlers->installed(receiver->link->context);
    }
}

/* Asks for the next chunks, and again for those that are overdue. */
static void pull(struct copy_receiver *receiver)
{
    int64_t now = runtime_now(receiver->runtime);
    for (struct slot *slot = receiver->slots; slot < receiver->slots + COPY_WINDOW; slot++) {
        if (slot->state == SLOT_FREE && receiver->pulled_size < receiver->size) {
            slot->state = SLOT_PULLED;
            slot->offset = receiver->pulled_size;
            receiver->pulled_size += MIN(receiver->size - slot->offset, COPY_CHUNK_SIZE);
        } else if (slot->state != SLOT_PULLED || now - slot->pull_time < PULL_TIMEOUT) {
            continue;
        }
        slot->pull_time = now;
        tell_sender(receiver, COPY_PULL, slot->offset);
    }
}

static void advance(struct copy_receiver *receiver)
{
    if (receiver->phase == ASKING) {
        tell_sender(receiver, COPY_ASK, 0);
    } else if (receiver->phase == PULLING) {
        pull(receiver);
    } else if (receiver->phase == INSTALLING) {
        try_to_install(receiver);
    } else if (receiver->phase == GIVING_UP && !is_writing(receiver)) {
        discard(receiver);
    }
}

static void tick(void *context)
{
    struct copy_receiver *receiver = context;
    timer_start(&receiver->tick, TICK);
    bool awaits_sender =
        receiver->phase == ASKING || (receiver->phase == PULLING && !is_writing(receiver));
    if (awaits_sender &&
        runtime_now(receiver->runtime) - receiver->progress_time > COPY_STALL_LIMIT) {
        give_up(receiver, "it does not answer");
    }
    advance(receiver);
}

static void run_write(struct job *job)
{
    struct slot *slot = CONTAINER_OF(job, struct slot, job);
    struct disk_file *file = slot->receiver->file;
    slot->written = file->write(file, slot->offset, buffer_bytes(&slot->data), &slot->failure) &&
                    (!slot->sync_after || file->sync(file, &slot->failure));
}

static void finish_write(struct job *job)
{
    struct slot *slot = CONTAINER_OF(job, struct slot, job);
    struct copy_receiver *receiver = slot->receiver;
    slot->state = SLOT_FREE;
    receiver->written_size += slot->data.size;
    receiver->progress_time = runtime_now(receiver->runtime);
    if (!slot->written) {
        fail(receiver, &slot->failure);
    }
    if (receiver->phase == PULLING && receiver->written_size == receiver->size) {
        receiver->phase = INSTALLING;
    }
    advance(receiver);
}

struct copy_receiver *copy_receiver_create(struct store *store, const struct copy_link *link)
{
    struct copy_receiver *receiver = NEW(struct copy_receiver);
    receiver->store = store;
    receiver->runtime = store->options.runtime;
    receiver->link = link;
    timer_init(&receiver->tick, receiver->runtime, tick, receiver);
    for (size_t index = 0; index < COPY_WINDOW; index++) {
        receiver->slots[index].receiver = receiver;
        receiver->slots[index].job = (struct job){.run = run_write, .finish = finish_write};
    }
    return receiver;
}

void copy_receiver_destroy(struct copy_receiver *receiver)
{
    timer_stop(&receiver->tick);
    close_file(receiver);
    free(receiver);
}

void copy_receiver_fetch(struct copy_receiver *receiver, uint32_t node_id, uint64_t index)
{
    if (receiver->phase != IDLE) {
        return;
    }
    receiver->phase = ASKING;
    receiver->sender_id = node_id;
    receiver->index = index;
    receiver->progress_time = runtime_now(receiver->runtime);
    receiver->image = 0;
    receiver->size = 0;
    receiver->pulled_size = 0;
    receiver->received_size = 0;
    receiver->written_size = 0;
    tick(receiver);
}

static void take_offer(struct copy_receiver *receiver, const struct copy_message *offer)
{
    struct disk *disk = receiver->store->options.disk;
    if (offer->index < receiver->index || offer->size == 0) {
        return;
    }
    receiver->phase = PULLING;
    receiver->progress_time = runtime_now(receiver->runtime);
    receiver->image = offer->image;
    receiver->index = offer->index;
    receiver->size = offer->size;
    struct status status;
    if (offer->from_later_release) {
        give_up(receiver, "it is of a later format; upgrade this node");
    } else if (disk->free_bytes(disk) < offer->size) {
        give_up(receiver, "the disk has no space for it");
    } else if (!disk->open(disk, PARTIAL_COPY_FILE, true, &receiver->file, &status)) {
        fail(receiver, &status);
    } else {
        pull(receiver);
    }
}

static void take_chunk(struct copy_receiver *receiver, const struct copy_message *chunk)
{
    for (struct slot *slot = receiver->slots; slot < receiver->slots + COPY_WINDOW; slot++) {
        if (slot->state == SLOT_PULLED && slot->offset == chunk->offset &&
            chunk->data.size == MIN(receiver->size - slot->offset, COPY_CHUNK_SIZE)) {
            slot->state = SLOT_WRITING;
            buffer_assign(&slot->data, chunk->data);
            receiver->received_size += chunk->data.size;
            slot->sync_after = receiver->received_size == receiver->size ||
                               receiver->received_size % SYNC_INTERVAL == 0;
            receiver->runtime->submit(receiver->runtime, LANE_DATABASE, &slot->job);
        }
    }
}

void copy_receiver_receive(struct copy_receiver *receiver, uint32_t node_id,
                           const struct copy_message *message)
{
    if (node_id != receiver->sender_id) {
        return;
    }
    if (receiver->phase == ASKING && message->kind == COPY_WAIT) {
        receiver->progress_time = runtime_now(receiver->runtime);
    } else if (receiver->phase == ASKING && message->kind == COPY_OFFER) {
        take_offer(receiver, message);
    } else if (receiver->phase == PULLING && message->kind == COPY_CHUNK &&
               message->image == receiver->image) {
        take_chunk(receiver, message);
    }
}

struct copier_progress copy_receiver_progress(const struct copy_receiver *receiver)
{
    if (receiver->phase == IDLE) {
        return (struct copier_progress){0};
    }
    return (struct copier_progress){true, receiver->written_size, receiver->size};
}
