/* log_test.c: the durable log, on a disk that crashes, fails, fills up and is damaged. */
#include "node/raft/raft_log.h"

#include <inttypes.h>

#include "tests/support/simulated_disk.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/test.h"

#define SEGMENT_SIZE (4 * KIB)
#define WRITE_TIME (20 * MILLISECOND) /* Enough for a few writes, but too soon for a seal. */

enum {
    PAYLOAD_SIZE = 300,
    ENTRIES_IN_THREE_SEGMENTS = 30,
    KEPT_ENTRIES = 10,
};

struct fixture {
    struct simulator simulator;
    struct simulated_runtime runtime;
    struct simulated_disk *disk;
    struct raft_log *log;
    struct log_cursor cursor;
    struct vote vote;       /* As recovered. */
    struct history history; /* As recovered, and then as appended to. */
    struct synced synced;
    struct status status;
};

static void note_synced(void *context, const struct synced *synced)
{
    struct fixture *fixture = context;
    fixture->synced = *synced;
    raft_log_flush(fixture->log);
}

static void note_fetched(void *context)
{
    (void)context;
}

static void note_halt(struct simulated_runtime *runtime)
{
    (void)runtime; /* Tests look at `running`. */
}

static void close_log(struct fixture *fixture)
{
    simulated_runtime_crash(&fixture->runtime);
    if (fixture->log != NULL) {
        log_cursor_free(&fixture->cursor);
        raft_log_close(fixture->log);
        history_free(&fixture->history);
    }
    fixture->log = NULL;
    fixture->cursor = (struct log_cursor){0};
}

static bool open_log(struct fixture *fixture, bool may_create)
{
    close_log(fixture);
    simulated_runtime_start(&fixture->runtime, &fixture->simulator, "node");
    struct raft_log_options options = {
        .runtime = &fixture->runtime.runtime,
        .disk = &fixture->disk->disk,
        .segment_size = SEGMENT_SIZE,
        .may_create = may_create,
        .synced = note_synced,
        .fetched = note_fetched,
        .context = fixture,
    };
    return raft_log_open(&options, &fixture->log, &fixture->vote, &fixture->history,
                         &fixture->status);
}

static void reopen(struct fixture *fixture)
{
    close_log(fixture);
    simulated_disk_start(fixture->disk);
    CHECK(open_log(fixture, true), "%s", fixture->status.message);
}

static void crash_and_reopen(struct fixture *fixture)
{
    simulated_disk_crash(fixture->disk);
    reopen(fixture);
}

static struct fixture *fixture_create(uint64_t seed)
{
    struct fixture *fixture = NEW(struct fixture);
    simulator_init(&fixture->simulator, seed);
    fixture->runtime.halted = note_halt;
    fixture->disk = simulated_disk_create("node", seed);
    reopen(fixture);
    return fixture;
}

static void fixture_destroy(struct fixture *fixture)
{
    close_log(fixture);
    simulated_disk_destroy(fixture->disk);
    simulator_free(&fixture->simulator);
    free(fixture);
}

static struct bytes fill_payload(uint8_t payload[PAYLOAD_SIZE], uint64_t index, uint64_t term)
{
    struct random random = {index * 1000 + term};
    for (size_t offset = 0; offset < PAYLOAD_SIZE; offset++) {
        payload[offset] = (uint8_t)random_next(&random);
    }
    return bytes_of(payload, PAYLOAD_SIZE);
}

static void put(struct fixture *fixture, uint64_t index, uint64_t term)
{
    uint8_t payload[PAYLOAD_SIZE];
    struct entry entry = {term, ENTRY_COMMAND, fill_payload(payload, index, term)};
    raft_log_put(fixture->log, index, &entry, 1);
    history_truncate(&fixture->history, index);
    history_append(&fixture->history, &entry);
}

static void flush(struct fixture *fixture)
{
    raft_log_flush(fixture->log);
    simulator_run_for(&fixture->simulator, WRITE_TIME);
}

/* One write each, until the runtime halts. */
static void append(struct fixture *fixture, size_t count)
{
    for (; count > 0 && fixture->runtime.running; count--) {
        put(fixture, fixture->history.last_index + 1, 1);
        flush(fixture);
    }
}

static struct marker marker_at(uint64_t index, uint64_t term)
{
    return (struct marker){index, term, 1, {{{1, true}}, 1}};
}

/* Goes through many segments, so that files are used again. */
static void append_and_trim(struct fixture *fixture, size_t rounds)
{
    append(fixture, KEPT_ENTRIES);
    for (; rounds > 0 && fixture->runtime.running; rounds--) {
        struct marker marker = marker_at(fixture->history.last_index, 1);
        raft_log_set_marker(fixture->log, &marker, marker.index + 1 - KEPT_ENTRIES);
        append(fixture, KEPT_ENTRIES);
    }
}

static void check_entries(struct fixture *fixture)
{
    const struct history *history = &fixture->history;
    for (uint64_t index = history->first_index; index <= history->last_index; index++) {
        struct entry entry;
        if (raft_log_read(fixture->log, &fixture->cursor, index, &entry, 1) == 0) {
            simulator_run_for(&fixture->simulator, WRITE_TIME);
            CHECK(raft_log_read(fixture->log, &fixture->cursor, index, &entry, 1) == 1,
                  "entry %" PRIu64 " was not fetched", index);
        }
        uint8_t payload[PAYLOAD_SIZE];
        CHECK_BYTES(entry.payload, fill_payload(payload, index, history_term_at(history, index)));
    }
}

static void check_holds(struct fixture *fixture, uint64_t index)
{
    CHECK(fixture->history.last_index >= index, "entry %" PRIu64 " is lost", index);
    check_entries(fixture);
}

TEST(log, keeps_the_vote_and_replaced_entries)
{
    struct fixture *fixture = fixture_create(1);
    append(fixture, ENTRIES_IN_THREE_SEGMENTS);
    raft_log_set_vote(fixture->log, (struct vote){2, 7});
    put(fixture, 5, 2);
    flush(fixture);
    crash_and_reopen(fixture);
    cr_assert(fixture->vote.term == 2 && fixture->vote.voted_for == 7);
    cr_assert(fixture->history.last_index == 5 && history_term_at(&fixture->history, 5) == 2);
    check_entries(fixture);
    fixture_destroy(fixture);
}

TEST(log, a_write_does_not_vouch_for_entries_replaced_meanwhile)
{
    struct fixture *fixture = fixture_create(1);
    put(fixture, 1, 1);
    put(fixture, 2, 1);
    fixture->disk->syncs_until_failure = 2;
    raft_log_flush(fixture->log);
    put(fixture, 2, 2);
    flush(fixture);
    cr_assert_eq(fixture->synced.last_index, 1);
    fixture_destroy(fixture);
}

TEST(log, an_installed_marker_replaces_every_entry)
{
    for (uint64_t index = 5; index <= 50; index += 45) {
        struct fixture *fixture = fixture_create(1);
        append(fixture, ENTRIES_IN_THREE_SEGMENTS);
        struct marker marker = marker_at(index, 2);
        raft_log_install_marker(fixture->log, &marker);
        flush(fixture);
        crash_and_reopen(fixture);
        cr_assert(fixture->history.first_index == index + 1);
        cr_assert(fixture->history.last_index == index && fixture->history.marker.term == 2);
        fixture_destroy(fixture);
    }
}

TEST(log, a_batch_takes_one_sync)
{
    struct fixture *fixture = fixture_create(1);
    uint64_t syncs = fixture->disk->sync_count;
    for (uint64_t index = 1; index <= 3; index++) {
        put(fixture, index, 1);
    }
    flush(fixture);
    cr_assert(fixture->synced.last_index == 3 && fixture->disk->sync_count == syncs + 1);
    fixture_destroy(fixture);
}

TEST(log, a_trimmed_log_stops_growing)
{
    struct fixture *fixture = fixture_create(1);
    fixture->disk->capacity = 5 * SEGMENT_SIZE;
    append_and_trim(fixture, 50);
    cr_assert_eq(fixture->synced.last_index, 51 * KEPT_ENTRIES);
    fixture_destroy(fixture);
}

TEST(log, a_crash_at_any_step_and_again_in_recovery_loses_nothing_synced)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct fixture *fixture = fixture_create(seed);
        fixture->disk->steps_until_stop = 1 + seed / 3;
        append_and_trim(fixture, 20);
        CHECK(!fixture->runtime.running, "the disk outlasted the test");
        simulated_disk_crash(fixture->disk);
        close_log(fixture);
        simulated_disk_start(fixture->disk);
        fixture->disk->steps_until_stop = 1 + seed % 8;
        open_log(fixture, false);
        crash_and_reopen(fixture);
        check_holds(fixture, fixture->synced.last_index);
        fixture_destroy(fixture);
    }
}

TEST(log, a_failed_sync_halts_and_what_recovery_then_finds_is_durable)
{
    for (uint64_t syncs = 1; syncs <= 80; syncs++) {
        struct fixture *fixture = fixture_create(syncs);
        fixture->disk->syncs_until_failure = syncs;
        append_and_trim(fixture, 20);
        CHECK(!fixture->runtime.running, "sync %" PRIu64 " was allowed to fail", syncs);
        reopen(fixture);
        check_holds(fixture, fixture->synced.last_index);
        uint64_t recovered_index = fixture->history.last_index;
        crash_and_reopen(fixture);
        check_holds(fixture, recovered_index);
        fixture_destroy(fixture);
    }
}

TEST(log, a_write_waits_for_room)
{
    for (uint64_t capacity = 200; capacity < 2 * SEGMENT_SIZE; capacity += 50) {
        struct fixture *fixture = fixture_create(capacity);
        fixture->disk->capacity = capacity;
        append(fixture, ENTRIES_IN_THREE_SEGMENTS);
        CHECK(fixture->runtime.running && !raft_log_has_room(fixture->log, 0), "it should wait");
        fixture->disk->capacity = MIB;
        simulator_run_for(&fixture->simulator, SECOND);
        crash_and_reopen(fixture);
        check_holds(fixture, ENTRIES_IN_THREE_SEGMENTS);
        fixture_destroy(fixture);
    }
}

/* Damage */

static struct fixture *create_idle_log(void)
{
    struct fixture *fixture = fixture_create(1);
    append(fixture, ENTRIES_IN_THREE_SEGMENTS);
    simulator_run_for(&fixture->simulator, SECOND);
    return fixture;
}

static struct disk_file *open_segment(struct fixture *fixture, uint64_t number)
{
    struct disk *disk = &fixture->disk->disk;
    struct disk_file *file;
    CHECK(disk->open(disk, segment_name(number).text, false, &file, &fixture->status), "%s",
          fixture->status.message);
    return file;
}

/* Returns false if the segment is not so long. */
static bool flip(struct fixture *fixture, uint64_t number, uint64_t offset)
{
    struct disk_file *file = open_segment(fixture, number);
    uint8_t byte = 0;
    bool exists = file->read(file, offset, &byte, 1, &fixture->status);
    byte ^= 0x10;
    exists = exists && file->write(file, offset, bytes_of(&byte, 1), &fixture->status);
    file->close(file);
    return exists;
}

static void check_refused(struct fixture *fixture, enum status_code code, const char *words)
{
    CHECK(!open_log(fixture, false), "the log opened, though it %s", words);
    CHECK(fixture->status.code == code && strstr(fixture->status.message, words) != NULL, "%s",
          fixture->status.message);
}

TEST(log, a_flipped_bit_is_refused_or_harmless)
{
    size_t refusals = 0;
    for (uint64_t place = 0; place < 3 * SEGMENT_SIZE; place += 13) {
        struct fixture *fixture = create_idle_log();
        flip(fixture, 1 + place / SEGMENT_SIZE, place % SEGMENT_SIZE);
        if (open_log(fixture, false)) {
            check_holds(fixture, ENTRIES_IN_THREE_SEGMENTS);
        } else {
            refusals++;
        }
        fixture_destroy(fixture);
    }
    cr_assert_geq(refusals, ENTRIES_IN_THREE_SEGMENTS * PAYLOAD_SIZE / 13);
}

TEST(log, a_bad_last_frame_is_torn_until_the_log_is_sealed)
{
    for (int is_sealed = 0; is_sealed < 2; is_sealed++) {
        struct fixture *fixture = fixture_create(1);
        append(fixture, 2);
        simulator_run_for(&fixture->simulator, is_sealed ? SECOND : 0);
        cr_assert(flip(fixture, 1, 2 * PAYLOAD_SIZE));
        if (is_sealed) {
            check_refused(fixture, STATUS_DATA_LOSS, "raft-0000000001.log is damaged");
        } else {
            reopen(fixture);
            cr_assert_eq(fixture->history.last_index, 1);
        }
        fixture_destroy(fixture);
    }
}

TEST(log, any_missing_or_shortened_segment_is_refused)
{
    for (uint64_t number = 1; number <= 3; number++) {
        struct fixture *fixture = create_idle_log();
        struct disk *disk = &fixture->disk->disk;
        struct disk_file *file = open_segment(fixture, number);
        cr_assert(file->truncate(file, KIB, &fixture->status));
        file->close(file);
        check_refused(fixture, STATUS_DATA_LOSS, "has been cut short");
        cr_assert(disk->remove(disk, segment_name(number).text, &fixture->status));
        check_refused(fixture, STATUS_DATA_LOSS, "is missing");
        fixture_destroy(fixture);
    }
}

static void note_newest(void *context, const char *name)
{
    uint64_t *newest = context;
    *newest = MAX(*newest, segment_number_of(name));
}

TEST(log, a_missing_segment_is_refused_even_if_a_crash_cut_its_start_short)
{
    for (uint64_t steps = 1; steps <= 80; steps++) {
        struct fixture *fixture = fixture_create(steps);
        fixture->disk->steps_until_stop = steps;
        append_and_trim(fixture, 20);
        crash_and_reopen(fixture);

        struct disk *disk = &fixture->disk->disk;
        uint64_t newest = 0;
        cr_assert(disk->list(disk, note_newest, &newest, &fixture->status));
        cr_assert(disk->remove(disk, segment_name(newest).text, &fixture->status));
        check_refused(fixture, STATUS_DATA_LOSS, "missing");
        fixture_destroy(fixture);
    }
}

TEST(log, an_unknown_version_is_refused)
{
    struct fixture *fixture = create_idle_log();
    cr_assert(flip(fixture, 3, 11));
    check_refused(fixture, STATUS_FAILED_PRECONDITION, "has format version 17");
    fixture_destroy(fixture);
}

TEST(log, damage_found_while_running_halts)
{
    struct fixture *fixture = create_idle_log();
    raft_log_evict(fixture->log, ENTRIES_IN_THREE_SEGMENTS);
    cr_assert(flip(fixture, 1, PAYLOAD_SIZE));
    struct entry entry;
    cr_assert_eq(raft_log_read(fixture->log, &fixture->cursor, 1, &entry, 1), 0);
    simulator_run_for(&fixture->simulator, SECOND);
    cr_assert(!fixture->runtime.running);
    fixture_destroy(fixture);
}
