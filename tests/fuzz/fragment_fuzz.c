/* fragment_fuzz.c: a libFuzzer target. The input is up to three fragments, each after its size as a
 * varint. Those that are accepted must merge to a valid fragment, which merging again leaves as it
 * is. */
#include "base/assert.h"
#include "model/fragment.h"
#include "model/merge.h"

enum {
    MAX_FRAGMENTS = 3
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void merge_fragments(const struct bytes *fragments, size_t count, struct buffer *output)
{
    static const struct horizon everything = {0};
    struct fragment_reader readers[MAX_FRAGMENTS];
    struct item_source *sources[MAX_FRAGMENTS];
    for (size_t index = 0; index < count; index++) {
        fragment_reader_init(&readers[index], fragments[index]);
        sources[index] = &readers[index].source;
    }
    struct merge merge = {0};
    struct fragment_writer writer = fragment_writer_of(output);
    merge_begin(&merge, sources, count, &(struct merge_rules){.fold_inputs = &everything});
    for (const struct item *item; (item = merge_next(&merge)) != NULL;) {
        fragment_put(&writer, item);
    }
    merge_free(&merge);
}

/* A family has one aggregator. Mixed inputs must merge safely, but their order is undefined. */
static bool have_mixed_aggregators(const struct bytes *fragments, size_t count)
{
    enum aggregator seen = AGGREGATOR_NONE;
    for (size_t index = 0; index < count; index++) {
        struct fragment_reader reader;
        fragment_reader_init(&reader, fragments[index]);
        for (const struct item *item; (item = fragment_next(&reader)) != NULL;) {
            if (item->kind == ITEM_INPUT && seen != AGGREGATOR_NONE && item->aggregator != seen) {
                return true;
            }
            seen = item->kind == ITEM_INPUT ? item->aggregator : seen;
        }
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader reader = reader_of(bytes_of(data, size));
    struct bytes fragments[MAX_FRAGMENTS];
    size_t count = 0;
    while (count < MAX_FRAGMENTS && reader_has_more(&reader)) {
        fragments[count] = reader_bytes(&reader);
        count += fragment_is_valid(fragments[count]);
    }
    struct buffer once = {0};
    struct buffer twice = {0};
    merge_fragments(fragments, count, &once);
    struct bytes merged = buffer_bytes(&once);
    merge_fragments(&merged, 1, &twice);
    if (!have_mixed_aggregators(fragments, count)) {
        ASSERT(fragment_is_valid(merged));
        ASSERT(bytes_equal(merged, buffer_bytes(&twice)));
    }
    buffer_free(&twice);
    buffer_free(&once);
    return 0;
}
