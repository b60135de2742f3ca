#include "storage/copy_sender.h"

#include "storage/store_internal.h"

enum {
    READ_COUNT = 2 * COPY_WINDOW /* A pull that finds them all busy is dropped. */
};

struct chunk_read {
    struct job job;
    struct copy_sender *sender;
    bool busy;
    uint32_t node_id;
    uint64_t offset;
    struct buffer data;
    bool failed;
};

struct copy_sender {
    struct store *store;
    const struct copy_link *link;
    struct timer expiry;
    bool expired; /* Waiting only for reads to finish. */

    uint64_t image; /* 0 until the file is held and open. */
    uint64_t size;
    /* A connection of its own, so that reads wait neither for the loop nor for a flush. */
    struct database database;
    uint32_t first_receiver_id;
    bool has_other_receivers;
    struct chunk_read reads[READ_COUNT];
};

static void close_image(struct copy_sender *sender)
{
    sender->image = 0;
    database_close(&sender->database);
    for (size_t index = 0; index < READ_COUNT; index++) {
        buffer_free(&sender->reads[index].data);
    }
}

static void expire(void *context)
{
    struct copy_sender *sender = context;
    timer_stop(&sender->expiry);
    sender->expired = true;
    for (size_t index = 0; index < READ_COUNT; index++) {
        if (sender->reads[index].busy) {
            return;
        }
    }
    sender->expired = false;
    close_image(sender);
    flusher_release_file(&sender->store->flusher);
    sender->link->handlers->sending_changed(sender->link->context, false);
}

static void run_read(struct job *job)
{
    struct chunk_read *read = CONTAINER_OF(job, struct chunk_read, job);
    struct database *database = &read->sender->database;
    database_read_file(database, read->offset, read->data.data, read->data.size);
    read->failed = database->failed;
}

static void finish_read(struct job *job)
{
    struct chunk_read *read = CONTAINER_OF(job, struct chunk_read, job);
    struct copy_sender *sender = read->sender;
    read->busy = false;
    if (read->failed) {
        runtime_halt(sender->store->options.runtime, &sender->database.failure);
    }
    if (sender->expired) {
        expire(sender);
        return;
    }
    struct copy_message chunk = {
        .kind = COPY_CHUNK,
        .image = sender->image,
        .offset = read->offset,
        .data = buffer_bytes(&read->data),
    };
    copy_message_send(sender->link, read->node_id, &chunk);
}

struct copy_sender *copy_sender_create(struct store *store, const struct copy_link *link)
{
    struct copy_sender *sender = NEW(struct copy_sender);
    sender->store = store;
    sender->link = link;
    timer_init(&sender->expiry, store->options.runtime, expire, sender);
    for (size_t index = 0; index < READ_COUNT; index++) {
        sender->reads[index].sender = sender;
        sender->reads[index].job = (struct job){.run = run_read, .finish = finish_read};
    }
    return sender;
}

void copy_sender_destroy(struct copy_sender *sender)
{
    timer_stop(&sender->expiry);
    close_image(sender);
    free(sender);
}

static void open_image(struct copy_sender *sender, uint32_t node_id)
{
    const struct store_options *options = &sender->store->options;
    if (database_open_reader(&sender->database, options->disk)) {
        sender->size = database_file_size(&sender->database);
    }
    if (sender->database.failed) {
        runtime_halt(options->runtime, &sender->database.failure);
    }
    sender->image = random_next(&options->runtime->random) | 1;
    sender->first_receiver_id = node_id;
    sender->has_other_receivers = false;
}

/* A node that needs more than the held file has goes unanswered until that is released. */
static void answer_ask(struct copy_sender *sender, uint32_t node_id, uint64_t index)
{
    struct flusher *flusher = &sender->store->flusher;
    if (flusher->hold == FILE_FREE && sender->store->last_index >= index) {
        flusher_hold_file(flusher);
        sender->link->handlers->sending_changed(sender->link->context, true);
    }
    if (flusher->hold == FILE_FREE || flusher->hold_index < index) {
        return;
    }
    timer_start(&sender->expiry, COPY_STALL_LIMIT);
    if (flusher->hold == FILE_WANTED) {
        copy_message_send(sender->link, node_id, &(struct copy_message){.kind = COPY_WAIT});
        return;
    }
    if (sender->image == 0) {
        open_image(sender, node_id);
    }
    sender->has_other_receivers |= node_id != sender->first_receiver_id;
    struct copy_message offer = {
        .kind = COPY_OFFER,
        .image = sender->image,
        .index = flusher->hold_index,
        .size = sender->size,
    };
    copy_message_send(sender->link, node_id, &offer);
}

/* NULL if none is free, or if that chunk is already being read for the node. */
static struct chunk_read *find_free_read(struct copy_sender *sender, uint32_t node_id,
                                         uint64_t offset)
{
    struct chunk_read *free_read = NULL;
    for (struct chunk_read *read = sender->reads; read < sender->reads + READ_COUNT; read++) {
        if (!read->busy) {
            free_read = read;
        } else if (read->node_id == node_id && read->offset == offset) {
            return NULL;
        }
    }
    return free_read;
}

static void answer_pull(struct copy_sender *sender, uint32_t node_id, uint64_t offset)
{
    struct chunk_read *read = find_free_read(sender, node_id, offset);
    if (read == NULL || offset >= sender->size) {
        return;
    }
    timer_start(&sender->expiry, COPY_STALL_LIMIT);
    read->busy = true;
    read->node_id = node_id;
    read->offset = offset;
    read->data.size = 0;
    buffer_reserve(&read->data, COPY_CHUNK_SIZE);
    read->data.size = MIN(sender->size - offset, COPY_CHUNK_SIZE);
    struct runtime *runtime = sender->store->options.runtime;
    runtime->submit(runtime, LANE_READ, &read->job);
}

void copy_sender_receive(struct copy_sender *sender, uint32_t node_id,
                         const struct copy_message *message)
{
    if (sender->expired) {
        return;
    }
    bool about_image = sender->image != 0 && message->image == sender->image;
    if (message->kind == COPY_ASK) {
        answer_ask(sender, node_id, message->index);
    } else if (message->kind == COPY_PULL && about_image) {
        answer_pull(sender, node_id, message->offset);
    } else if (message->kind == COPY_DONE && about_image && !sender->has_other_receivers) {
        expire(sender);
    }
}
