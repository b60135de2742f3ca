#include "tests/simulation/leftovers.h"

#include "model/fragment.h"
#include "node/machine/spaces.h"
#include "node/raft/driver.h"
#include "storage/block.h"

static bool note_record(void *context, struct bytes key, struct bytes value)
{
    (void)key;
    (void)value;
    *(bool *)context = true;
    return false;
}

static bool has_change_log(struct host *host)
{
    bool found = false;
    struct buffer keys = {0};
    store_visit_state(node_store(host->node), space_range(&keys, STATE_CHANGE_LOG), note_record,
                      &found);
    buffer_free(&keys);
    return found;
}

static bool has_long_raft_log(const struct host *host)
{
    const struct consensus *consensus = host->node->consensus;
    uint64_t enough_from = raft_log_reach_back(consensus->log, consensus->state.last_index,
                                               2 * host->world->settings.kept_log_size);
    return consensus->core_state->history.first_index < enough_from;
}

static bool has_wal(const struct host *host)
{
    struct disk *disk = &host->disk->disk;
    struct disk_file *file = NULL;
    struct status failure;
    uint64_t size = 0;
    VERIFY(host->world,
           disk->open(disk, DATABASE_FILE "-wal", false, &file, &failure) &&
               file->size(file, &size, &failure),
           "%s", failure.message);
    file->close(file);
    return size > 0;
}

static const char *find_in_fragment(struct bytes fragment)
{
    struct fragment_reader reader;
    fragment_reader_init(&reader, fragment);
    struct item previous = {0};
    for (const struct item *item; (item = fragment_next(&reader)) != NULL; previous = *item) {
        if (item_is_tombstone(item)) {
            return "keeps a tombstone";
        }
        if (item_compare_places(item, &previous) == 0) {
            return "keeps the inputs of an aggregate apart";
        }
    }
    return NULL;
}

static const char *find_in_blocks(struct database *database)
{
    if (block_count(database, LEVEL_RECENT) > 0) {
        return "keeps rows in the recent level";
    }
    struct block block = {0};
    const char *complaint = NULL;
    uint64_t id = block_find(database, LEVEL_MAIN, BLOCK_AFTER, BYTES_EMPTY);
    while (id != 0 && complaint == NULL) {
        block_load(&block, database, LEVEL_MAIN, id);
        for (size_t index = 0; index < block.count && complaint == NULL; index++) {
            complaint = find_in_fragment(block_segment(&block, index).fragment);
        }
        id = block_find(database, LEVEL_MAIN, BLOCK_AFTER, block_key(&block, 0));
    }
    block_free(&block);
    return complaint;
}

static const char *find_in_database(struct host *host)
{
    struct database database = {0};
    database_open_reader(&database, &host->disk->disk);
    const char *complaint = database_query(&database, "SELECT 1 FROM erasures", NULL)
                                ? "keeps an erasure"
                                : find_in_blocks(&database);
    database_query(&database, "PRAGMA integrity_check", NULL);
    VERIFY(host->world, bytes_equal(database_blob(&database, 0), bytes_of_string("ok")),
           "the database of %s is damaged", host->name);
    database_close(&database);
    return complaint;
}

const char *leftovers_find(struct host *host)
{
    if (has_change_log(host)) {
        return "keeps its change log";
    }
    if (store_flushed_index(node_store(host->node)) < host_applied_index(host)) {
        return "keeps entries in its write buffer";
    }
    if (has_wal(host)) {
        return "keeps its WAL";
    }
    return has_long_raft_log(host) ? "keeps too much of its Raft log" : find_in_database(host);
}
