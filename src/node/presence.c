#include "node/presence.h"

#include <inttypes.h>

#include "node/mail.h"
#include "node/roster.h"

#define NOTE_INTERVAL (200 * MILLISECOND)
#define SILENCE_LIMIT (1200 * MILLISECOND)
#define LOGGED_ABSENCE SECOND

/* Others' clocks are known only as well as a note's delay, so a clock this near them is trusted. */
#define CLOCK_TOLERANCE (500 * MILLISECOND)

/* Writes stop while this much is free, which leaves room to flush, to delete and to restart. */
#define DISK_RESERVE (192 * MIB)

struct peer {
    uint32_t id;
    uint32_t cluster_id;
    struct note note;
    bool heard;
    bool hears_us;
    bool is_missed; /* As far as the log has said. */
    int64_t missed_from;
    int64_t heard_at;
    int64_t led_at;       /* When it was last known to lead, and within reach. */
    int64_t clock_offset; /* Its wall time, less this node's monotonic time. */
    LIST_ENTRY(peer) link;
};

struct presence {
    LIST_HEAD(, peer) peers;
    struct peer *self; /* Among them. */
    int64_t started_at;
    int64_t next_note_at;
    bool disk_full;
};

static struct peer *find_peer(const struct presence *presence, uint32_t node_id)
{
    struct peer *peer;
    LIST_FOREACH(peer, &presence->peers, link)
    {
        if (peer->id == node_id) {
            return peer;
        }
    }
    return NULL;
}

static struct peer *find_or_add_peer(struct presence *presence, const struct topology_node *member)
{
    struct peer *peer = find_peer(presence, member->id);
    if (peer == NULL) {
        peer = NEW(struct peer);
        peer->id = member->id;
        peer->cluster_id = member->cluster_id;
        peer->led_at = presence->started_at;
        peer->missed_from = INT64_MAX;
        LIST_INSERT_HEAD(&presence->peers, peer, link);
    }
    return peer;
}

struct presence *presence_create(struct node *node)
{
    struct presence *presence = NEW(struct presence);
    presence->started_at = node_now(node);
    presence->next_note_at = presence->started_at;
    presence->self = find_or_add_peer(presence, topology_find_node(node->topology, node->id));
    presence->self->heard = true;
    presence->self->hears_us = true;
    return presence;
}

void presence_destroy(struct presence *presence)
{
    struct peer *peer;
    struct peer *next;
    LIST_FOREACH_SAFE(peer, &presence->peers, link, next)
    {
        free(peer);
    }
    free(presence);
}

static bool is_reachable(const struct peer *peer)
{
    return peer != NULL && peer->heard && peer->hears_us;
}

static void send_note(struct node *node, uint32_t node_id)
{
    const struct peer *peer = find_peer(node->presence, node_id);
    const struct note *note = &node->presence->self->note;
    if ((peer == NULL ? 0 : peer->note.topology_version) < note->topology_version) {
        roster_tell(node, node_id);
    }
    struct buffer message = {0};
    buffer_put_byte(&message, peer != NULL && peer->heard);
    buffer_put_uint64(&message, (uint64_t)MAX(node->runtime->wall_micros(node->runtime), 0));
    buffer_put_byte(&message, note->leads);
    buffer_put_byte(&message, note->disk_full);
    buffer_put_varint(&message, note->term);
    buffer_put_varint(&message, note->catalog_version);
    buffer_put_varint(&message, note->topology_version);
    buffer_put_byte(&message, note->pressure);
    mail_send(node, node_id, MESSAGE_PRESENCE, &(struct bytes){message.data, message.size}, 1);
    buffer_free(&message);
}

static struct note decode_note(struct reader *reader)
{
    struct note note;
    note.leads = reader_bounded(reader, 1);
    note.disk_full = reader_bounded(reader, 1);
    note.term = reader_varint(reader);
    note.catalog_version = reader_varint(reader);
    note.topology_version = reader_varint(reader);
    note.pressure = (uint8_t)reader_bounded(reader, 100);
    return note;
}

void presence_receive(struct node *node, const struct topology_node *sender, struct bytes message)
{
    struct reader reader = reader_of(message);
    bool hears_us = reader_bounded(&reader, 1);
    uint64_t wall_time = reader_uint64(&reader);
    struct note note = decode_note(&reader);
    if (!reader_finished(&reader) || wall_time > INT64_MAX) {
        return;
    }
    struct peer *peer = find_or_add_peer(node->presence, sender);
    bool greeting = !peer->heard || (peer->hears_us && !hears_us);
    peer->note = note;
    peer->heard = true;
    peer->hears_us = hears_us;
    peer->heard_at = node_now(node);
    peer->clock_offset = (int64_t)wall_time - peer->heard_at;
    if (greeting) {
        send_note(node, sender->id);
    }
    node_review_soon(node);
}

void presence_disconnected(struct node *node, uint32_t node_id)
{
    struct peer *peer = find_peer(node->presence, node_id);
    if (peer != NULL && peer != node->presence->self) {
        peer->heard = false;
        node_review_soon(node);
    }
}

static void check_disk(struct node *node)
{
    bool full = node->disk->free_bytes(node->disk) < DISK_RESERVE || store_is_full(node->store) ||
                consensus_state(node->consensus)->disk_full;
    if (full && !node->presence->disk_full) {
        LOG_WARNING(&node->runtime->logger,
                    "the disk under %s is nearly full; writes that this node leads are refused",
                    node->disk->path);
    } else if (!full && node->presence->disk_full) {
        LOG_INFO(&node->runtime->logger, "the disk has room again");
    }
    node->presence->disk_full = full;
}

/* Returns whether others should hear of it at once. */
static bool renew_note(struct node *node)
{
    const struct consensus_state *state = consensus_state(node->consensus);
    struct note *note = &node->presence->self->note;
    struct note before = *note;
    *note = (struct note){
        .leads = state->role == CONSENSUS_LEADER,
        .disk_full = node->presence->disk_full,
        .term = state->term,
        .catalog_version = catalog_version(node->machine.catalog),
        .topology_version = node->topology->version,
        .pressure = (uint8_t)(100 * store_pressure(node->store)),
    };
    if (note->leads && !before.leads) {
        LOG_INFO(&node->runtime->logger, "leading its cluster, in term %" PRIu64, note->term);
    }
    return note->leads != before.leads || note->catalog_version != before.catalog_version;
}

/* A first meeting is no news, nor is a moment's absence, as when all nodes stop together. */
static void log_reach(struct node *node, struct peer *peer, int64_t now)
{
    if (is_reachable(peer)) {
        peer->missed_from = now + LOGGED_ABSENCE;
    }
    bool is_missed = now >= peer->missed_from;
    const struct topology_node *member =
        is_missed != peer->is_missed ? topology_find_node(node->topology, peer->id) : NULL;
    peer->is_missed = is_missed;
    if (member != NULL && is_missed) {
        LOG_WARNING(&node->runtime->logger, "lost touch with %s", member->config->name);
    } else if (member != NULL) {
        LOG_INFO(&node->runtime->logger, "in touch with %s again", member->config->name);
    }
}

static void review_peers(struct node *node, int64_t now)
{
    node->presence->self->heard_at = now;
    struct peer *peer;
    LIST_FOREACH(peer, &node->presence->peers, link)
    {
        peer->heard = peer->heard && now - peer->heard_at < SILENCE_LIMIT;
        log_reach(node, peer, now);
        if (is_reachable(peer) && peer->note.leads) {
            peer->led_at = now;
        }
    }
}

void presence_review(struct node *node)
{
    int64_t now = node_now(node);
    bool due = now >= node->presence->next_note_at;
    if (due) {
        check_disk(node);
    }
    bool changed = renew_note(node);
    review_peers(node, now);
    if (!due && !changed) {
        return;
    }
    node->presence->next_note_at = now + NOTE_INTERVAL;
    for (size_t index = 0; index < node->topology->node_count; index++) {
        if (node->topology->nodes[index].id != node->id) {
            send_note(node, node->topology->nodes[index].id);
        }
    }
}

const struct note *presence_note(const struct node *node, uint32_t node_id)
{
    const struct peer *peer = find_peer(node->presence, node_id);
    return is_reachable(peer) ? &peer->note : NULL;
}

uint32_t presence_leader(const struct node *node, uint32_t cluster_id)
{
    const struct peer *leader = NULL;
    const struct peer *peer;
    LIST_FOREACH(peer, &node->presence->peers, link)
    {
        if (peer->cluster_id == cluster_id && peer->note.leads && is_reachable(peer) &&
            (leader == NULL || peer->note.term > leader->note.term)) {
            leader = peer;
        }
    }
    return leader == NULL ? 0 : leader->id;
}

int64_t presence_leaderless_for(const struct node *node, uint32_t cluster_id)
{
    if (presence_leader(node, cluster_id) != 0) {
        return 0;
    }
    int64_t led_at = node->presence->started_at;
    const struct peer *peer;
    LIST_FOREACH(peer, &node->presence->peers, link)
    {
        if (peer->cluster_id == cluster_id) {
            led_at = MAX(led_at, peer->led_at);
        }
    }
    return node_now(node) - led_at;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Of an even number of clocks the earlier middle one counts: entry times can never go back. */
int64_t presence_time(const struct node *node)
{
    int64_t own_time = node->runtime->wall_micros(node->runtime);
    int64_t times[MAX_CLUSTER_NODES] = {own_time};
    size_t count = 1;
    const struct peer *peer;
    LIST_FOREACH(peer, &node->presence->peers, link)
    {
        if (peer->cluster_id == node->cluster_id && peer->heard && peer->id != node->id &&
            count < COUNT_OF(times)) {
            times[count++] = node_now(node) + peer->clock_offset;
        }
    }
    qsort(times, count, sizeof *times, compare_times);
    int64_t median = times[(count - 1) / 2];
    return llabs(own_time - median) < CLOCK_TOLERANCE ? own_time : median;
}
