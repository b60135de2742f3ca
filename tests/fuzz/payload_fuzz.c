/* payload_fuzz.c: a libFuzzer target. The input is a Raft entry's payload. Its commands and catalog
 * changes must be refused or be sound: a command encodes again, and a catalog can be restored. */
#include "node/machine/payload.h"

#include "base/assert.h"
#include "model/catalog.h"
#include "model/command.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_command(struct bytes encoded)
{
    struct arena arena = {0};
    struct buffer again = {0};
    struct command command = {0};
    if (command_decode(encoded, &arena, &command)) {
        command_encode(&command, &again);
        ASSERT(command_decode(buffer_bytes(&again), &arena, &command));
    }
    buffer_free(&again);
    arena_free(&arena);
}

static void check_saved_pair(void *context, struct bytes key, const struct bytes *value)
{
    (void)context;
    struct catalog *restored = catalog_create();
    ASSERT(value == NULL || catalog_restore(restored, key, *value));
    catalog_destroy(restored);
}

static void ignore_drop(void *context, uint32_t table_id, struct bytes family_key)
{
    (void)context;
    (void)table_id;
    (void)family_key;
}

static void check_catalog_change(struct catalog *catalog, struct bytes change)
{
    uint64_t version = catalog_version(catalog);
    struct catalog_observer observer = {check_saved_pair, ignore_drop, NULL};
    bool applied = catalog_apply(catalog, change, &observer);
    ASSERT(catalog_version(catalog) == version + applied);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct payload payload;
    if (!payload_decode(bytes_of(data, size), &payload)) {
        return 0;
    }
    struct catalog *catalog = catalog_create();
    struct reader operations = reader_of(payload.operations);
    enum operation_kind kind;
    for (struct bytes argument; operation_next(&operations, &kind, &argument);) {
        if (kind == OPERATION_COMMAND) {
            check_command(argument);
        } else if (kind == OPERATION_CATALOG) {
            check_catalog_change(catalog, argument);
        }
    }
    catalog_destroy(catalog);
    return 0;
}
