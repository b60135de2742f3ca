/* fixture.h: a store on a simulated runtime and disk, and short ways to fill and inspect it. */
#ifndef ROWBOAT_TESTS_STORAGE_FIXTURE_H
#define ROWBOAT_TESTS_STORAGE_FIXTURE_H

#include "storage/copier.h"
#include "tests/support/simulated_disk.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/test.h"

/* Every table has these families. */
enum {
    PLAIN,
    OTHER,
    SUMS,
    FAMILY_COUNT,
};

extern const struct family FAMILIES[FAMILY_COUNT];

struct table table_with_id(uint32_t id);

struct host {
    struct simulator *simulator;
    struct simulated_runtime runtime;
    struct simulated_disk *disk;
    size_t write_buffer_size;
    struct store *store;
    uint64_t index;         /* Of the last entry. */
    uint64_t flushed_index; /* As last reported. */
    size_t flush_count;
    bool halted;
};

void host_create(struct host *host, struct simulator *simulator, const char *name,
                 size_t write_buffer_size);
void host_destroy(struct host *host);

/* A host with a simulator of its own. */
struct host *host_set_up(size_t write_buffer_size);
void host_tear_down(struct host *host);

bool host_try_start(struct host *host, struct status *status);
void host_start(struct host *host);

/* Cuts the power. The disk is then usable again. */
void host_crash(struct host *host);

/* Until the next start, a halt sets `halted`, and does not fail the test. */
void host_expect_halt(struct host *host);

/* Ends an entry, and waits until there is room for the next. */
void host_end_entry(struct host *host);

/* Ends an entry and waits until it is in the database. */
void host_flush(struct host *host);

/* Ends an entry and waits until the store has nothing left to do. */
void host_rest(struct host *host);

void host_put(struct host *host, uint32_t table_id, struct bytes key, const struct item *item);

/* Runs SQL on a connection of its own. Returns the first number of the result, or 0. */
int64_t host_query(struct host *host, const char *sql);

uint64_t host_file_size(struct host *host, const char *name);

size_t host_count_cells(struct host *host, uint32_t table_id, struct bytes key);

/* Rows that have cells. */
size_t host_count_rows(struct host *host, uint32_t table_id);

/* Of cluster 1. */
uint64_t stamp_at(uint64_t tick);

/* Covers the stamps of cluster 1 through that tick. */
void host_set_horizon(struct host *host, uint64_t tick);

/* Bytes that depend on the seed. They last for ever. At most 3 MiB. */
struct bytes filler(uint64_t seed, size_t size);

/* A number as text that sorts by value. Use as bytes_of_string(numbered(n).text). */
struct numbered {
    char text[24];
};

struct numbered numbered(size_t number);

/* Puts a plain cell of that size, at timestamp 0. */
void host_set_cell(struct host *host, uint32_t table_id, size_t row, size_t column, size_t size,
                   uint64_t tick);

/* Sets a cell in each of the first rows, at tick 1: one to an entry, in scattered order. */
void host_load_rows(struct host *host, uint32_t table_id, size_t count, size_t size);

/* In table 1. */
void host_delete_row(struct host *host, struct bytes key, uint64_t tick);

#endif
