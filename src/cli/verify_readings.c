#include "cli/verify_readings.h"

#include <xxhash.h>

enum {
    MAX_LAG_SECONDS = 30 /* A node takes a second to say that it has no findings yet. */
};

struct readings *readings_create(struct remote *remote, const struct topology *topology)
{
    struct readings *readings = NEW(struct readings);
    readings->remote = remote;
    readings->topology = topology;
    for (size_t index = 0; index < topology->node_count; index++) {
        readings->witnesses[index].node = &topology->nodes[index];
    }
    return readings;
}

void readings_destroy(struct readings *readings)
{
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        buffer_free(&readings->witnesses[index].findings);
    }
    free(readings);
}

static bool inspect(struct remote *remote, uint32_t cluster_id, struct bytes inspection,
                    struct status *status)
{
    struct buffer arguments = {0};
    buffer_put_varint(&arguments, cluster_id);
    buffer_put_bytes(&arguments, inspection);
    struct bytes ignored;
    return remote_call(remote, ADMIN_INSPECT, &arguments, &ignored, status);
}

static bool fetch_findings(struct remote *remote, struct witness *witness, uint64_t ticket)
{
    for (int seconds = 0; seconds < MAX_LAG_SECONDS; seconds++) {
        struct buffer arguments = {0};
        buffer_put_varint(&arguments, witness->node->id);
        buffer_put_varint(&arguments, ticket);
        struct bytes findings;
        if (remote_call(remote, ADMIN_FETCH_FINDINGS, &arguments, &findings, &witness->cause)) {
            buffer_assign(&witness->findings, findings);
            return true;
        }
        if (witness->cause.code != STATUS_NOT_FOUND) {
            break;
        }
    }
    return false;
}

static void read_cluster(struct readings *readings, uint32_t cluster_id, uint64_t ticket,
                         struct bytes inspection)
{
    bool asked = false;
    bool committed = false;
    struct status refusal;
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        struct witness *witness = &readings->witnesses[index];
        if (witness->silent || witness->node->cluster_id != cluster_id) {
            continue;
        }
        if (!asked) {
            asked = true;
            committed = inspect(readings->remote, cluster_id, inspection, &refusal);
        }
        if (!committed) {
            witness->cause = refusal;
        }
        witness->silent = !committed || !fetch_findings(readings->remote, witness, ticket);
    }
}

static void advance(const struct readings *readings, struct witness *witness)
{
    witness->has_head = row_digest_next(&witness->rows, &witness->head);
    if (witness->rows.failed) {
        witness->silent = true;
        remote_reject_answer(readings->remote, &witness->cause);
    }
}

/* Nodes may end a slice at different rows. Returns the first end, or nothing if none had to end. */
static struct bytes open_findings(struct readings *readings)
{
    struct bytes first_end = BYTES_EMPTY;
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        struct witness *witness = &readings->witnesses[index];
        witness->has_head = false;
        if (witness->silent) {
            continue;
        }
        witness->rows = reader_of(buffer_bytes(&witness->findings));
        struct bytes end = reader_bytes(&witness->rows);
        if (end.size > 0 && (first_end.size == 0 || bytes_compare(end, first_end) < 0)) {
            first_end = end;
        }
        advance(readings, witness);
    }
    return first_end;
}

/* Lowers `key`, which may start empty, to the first row that is left. Says whether there is one. */
static bool find_row_before(const struct readings *readings, struct bytes *key)
{
    bool found = false;
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        const struct witness *witness = &readings->witnesses[index];
        if (witness->has_head && (key->size == 0 || bytes_compare(witness->head.key, *key) < 0)) {
            *key = witness->head.key;
            found = true;
        }
    }
    return found;
}

/* Returns the row's fingerprint. */
static uint64_t take_row(struct readings *readings, struct bytes key)
{
    uint64_t fingerprint = 0;
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        struct witness *witness = &readings->witnesses[index];
        witness->cells = 0;
        if (witness->has_head && bytes_equal(witness->head.key, key)) {
            uint64_t parts[] = {index, witness->head.cells, witness->head.stamps};
            fingerprint = XXH3_64bits_withSeed(parts, sizeof parts, fingerprint);
            witness->cells = witness->head.cells;
            advance(readings, witness);
        }
    }
    return fingerprint;
}

bool readings_take_slice(struct readings *readings, struct inspection inspection,
                         struct buffer *start, row_visitor *visit, void *context)
{
    arc4random_buf(&inspection.ticket, sizeof inspection.ticket);
    inspection.ticket |= 1;
    inspection.start = buffer_bytes(start);
    struct buffer encoded = {0};
    inspection_encode(&inspection, &encoded);
    for (size_t index = 0; index < readings->topology->cluster_count; index++) {
        read_cluster(readings, readings->topology->clusters[index].id, inspection.ticket,
                     buffer_bytes(&encoded));
    }
    buffer_free(&encoded);

    struct bytes end = open_findings(readings);
    for (struct bytes key = end; find_row_before(readings, &key); key = end) {
        visit(context, key, take_row(readings, key));
    }
    buffer_assign(start, end);
    return end.size > 0;
}
