#include "cli/verify_audit.h"

#include <inttypes.h>

#include "api/auth/encoding.h"
#include "cli/dialogue.h"
#include "cli/verify_readings.h"

/* Suspects are tried together, since each round costs a token. */
#define SUSPECTS_SIZE (256 * KIB)

enum {
    LISTED_DIFFERENCES = 100,
    CONVINCING_STREAK = 3, /* Equal readings in a row, with a token between each two. */
    MAX_ROUNDS = 6,
};

/* A row on which clusters disagree, perhaps only because a write is on its way. */
struct suspect {
    struct bytes key;
    uint64_t fingerprint;
    uint64_t streak;
};

struct audit {
    struct readings *readings;
    struct verdict verdict;
    struct progress_line progress;
    bool compares_clusters;
    int64_t now;
    const struct table_entry *table;
    struct buffer suspects;
    struct reader earlier; /* The suspects of the last round. */
};

enum agreement {
    ALL_AGREE,
    CLUSTERS_DIFFER,
    REPLICAS_DIFFER,
};

static void put_suspect(struct buffer *suspects, struct suspect suspect)
{
    buffer_put_bytes(suspects, suspect.key);
    buffer_put_uint64(suspects, suspect.fingerprint);
    buffer_put_varint(suspects, suspect.streak);
}

static struct suspect next_suspect(struct reader *suspects)
{
    struct suspect suspect = {.key = reader_bytes(suspects)};
    suspect.fingerprint = reader_uint64(suspects);
    suspect.streak = reader_varint(suspects);
    return suspect;
}

static enum agreement compare_witnesses(const struct readings *readings)
{
    enum agreement agreement = ALL_AGREE;
    const struct witness *end = readings->witnesses + readings->topology->node_count;
    for (const struct witness *one = readings->witnesses; one < end; one++) {
        for (const struct witness *other = one + 1; other < end; other++) {
            if (one->silent || other->silent || one->cells == other->cells) {
                continue;
            }
            if (one->node->cluster_id == other->node->cluster_id) {
                return REPLICAS_DIFFER;
            }
            agreement = CLUSTERS_DIFFER;
        }
    }
    return agreement;
}

/* Numbers the versions of the row from 1, in the order in which they appear. */
static json_t *describe_versions(const struct readings *readings)
{
    json_t *versions = json_object();
    uint64_t known[MAX_NODES + 1] = {0};
    size_t known_count = 1;
    for (size_t index = 0; index < readings->topology->node_count; index++) {
        const struct witness *witness = &readings->witnesses[index];
        if (witness->silent) {
            continue;
        }
        size_t version = 0;
        while (version < known_count && known[version] != witness->cells) {
            version++;
        }
        known[version] = witness->cells;
        known_count = MAX(known_count, version + 1);
        json_object_set_new(versions, witness->node->config->name,
                            version == 0 ? json_null() : json_integer((json_int_t)version));
    }
    return versions;
}

static void record_difference(struct audit *audit, struct bytes key)
{
    if (audit->verdict.difference_count++ >= LISTED_DIFFERENCES) {
        return;
    }
    struct arena arena = {0};
    struct bytes row = audit->table->id == INSPECTED_CATALOG_ID ? catalog_key_name(key) : key;
    json_t *difference =
        json_pack("{s:s, s:s, s:s, s:o}", "table", arena_quote(&arena, audit->table->name), "row",
                  arena_quote(&arena, row), "row_hex", hex_format(row, &arena), "versions",
                  describe_versions(audit->readings));
    json_array_append_new(audit->verdict.differences, difference);
    arena_free(&arena);
}

static void judge(struct audit *audit, struct suspect row)
{
    enum agreement agreement = compare_witnesses(audit->readings);
    if (agreement == ALL_AGREE || (agreement == CLUSTERS_DIFFER && !audit->compares_clusters)) {
        return;
    }
    if (agreement == REPLICAS_DIFFER || row.streak == CONVINCING_STREAK) {
        record_difference(audit, row.key);
    } else {
        put_suspect(&audit->suspects, row);
    }
}

static void visit_first(void *context, struct bytes key, uint64_t fingerprint)
{
    struct audit *audit = context;
    audit->verdict.row_count += audit->table->id != INSPECTED_CATALOG_ID;
    judge(audit, (struct suspect){key, fingerprint, 1});
}

/* A suspect that no node has any more is passed over, and so cleared. */
static void visit_again(void *context, struct bytes key, uint64_t fingerprint)
{
    struct audit *audit = context;
    struct suspect before;
    do {
        before = next_suspect(&audit->earlier);
    } while (!bytes_equal(before.key, key) && reader_has_more(&audit->earlier));
    uint64_t streak = before.fingerprint == fingerprint ? before.streak + 1 : 1;
    judge(audit, (struct suspect){key, fingerprint, streak});
}

static void record_gap(struct audit *audit, const char *node, const struct status *cause)
{
    json_array_append_new(audit->verdict.gaps,
                          json_pack("{s:s?, s:s}", "node", node, "cause", cause->message));
}

static void await_token(struct audit *audit)
{
    struct bytes ignored;
    struct status failure;
    if (audit->compares_clusters &&
        !remote_call(audit->readings->remote, ADMIN_GATHER, NULL, &ignored, &failure)) {
        audit->compares_clusters = false;
        record_gap(audit, NULL, &failure);
    }
}

static void read_suspects_again(struct audit *audit)
{
    struct buffer earlier = audit->suspects;
    audit->suspects = (struct buffer){0};
    audit->earlier = reader_of(buffer_bytes(&earlier));
    struct buffer keys = {0};
    for (struct reader rest = audit->earlier; reader_has_more(&rest);) {
        buffer_put_bytes(&keys, next_suspect(&rest).key);
    }
    struct inspection inspection = {
        .table_id = audit->table->id, .now = audit->now, .keys = buffer_bytes(&keys)};
    struct buffer start = {0};
    for (bool more = true; more;) {
        more = readings_take_slice(audit->readings, inspection, &start, visit_again, audit);
    }
    buffer_free(&start);
    buffer_free(&keys);
    buffer_free(&earlier);
}

static void try_suspects(struct audit *audit)
{
    for (int round = 0; round < MAX_ROUNDS && audit->suspects.size > 0; round++) {
        await_token(audit);
        read_suspects_again(audit);
    }
    for (struct reader rest = reader_of(buffer_bytes(&audit->suspects)); reader_has_more(&rest);) {
        next_suspect(&rest);
        audit->verdict.busy_count++;
    }
    buffer_free(&audit->suspects);
}

static void audit_table(struct audit *audit, const struct table_entry *table)
{
    audit->table = table;
    struct inspection inspection = {.table_id = table->id, .now = audit->now};
    struct buffer start = {0};
    for (bool more = true; more;) {
        more = readings_take_slice(audit->readings, inspection, &start, visit_first, audit);
        if (!more || audit->suspects.size >= SUSPECTS_SIZE) {
            try_suspects(audit);
        }
        progress_line_show(&audit->progress, "%" PRIu64 " rows", audit->verdict.row_count);
    }
    buffer_free(&start);
}

struct verdict verify_audit(struct remote *remote, const struct description *description)
{
    const struct topology *topology = &description->topology;
    struct audit audit = {
        .readings = readings_create(remote, topology),
        .verdict = {.differences = json_array(), .gaps = json_array()},
        .progress.label = "Comparing",
        .compares_clusters = topology->cluster_count > 1,
        .now = description->time,
    };
    await_token(&audit);
    const struct table_entry catalog = {bytes_of_string("catalog"), .id = INSPECTED_CATALOG_ID};
    audit_table(&audit, &catalog);
    for (size_t index = 0; index < description->table_count; index++) {
        audit_table(&audit, &description->tables[index]);
    }
    for (size_t index = 0; index < topology->node_count; index++) {
        const struct witness *witness = &audit.readings->witnesses[index];
        if (witness->silent) {
            record_gap(&audit, witness->node->config->name, &witness->cause);
        }
    }
    progress_line_end(&audit.progress);
    readings_destroy(audit.readings);
    return audit.verdict;
}
