#include "replication/record.h"

#include "model/fragment.h"
#include "tests/support/test.h"

static const struct record SUMMARY = {
    .place = {2, 300},
    .stamp = UINT64_MAX - 1,
    .time = 20300 * DAY,
    .catalog_version = 5,
    .after = {{{1, 9}, {2, 299}}, 2},
};

static struct buffer encode(struct effect effect)
{
    struct buffer encoded = {0};
    record_put_effect(&encoded, &effect);
    record_put_summary(&encoded, &SUMMARY);
    return encoded;
}

static bool is_accepted(struct bytes encoded)
{
    struct record record;
    return record_decode(encoded, &record) && record_is_valid(&record);
}

static bool is_accepted_alone(struct effect effect)
{
    struct buffer encoded = encode(effect);
    bool accepted = is_accepted(buffer_bytes(&encoded));
    buffer_free(&encoded);
    return accepted;
}

TEST(record, survives_encoding)
{
    struct buffer encoded =
        encode((struct effect){.kind = EFFECT_ERASURE, .id = 4, .key = LITERAL("a\0"), .stamp = 6});
    struct record record;
    cr_assert(record_decode(buffer_bytes(&encoded), &record));
    cr_assert(record.place.origin_id == 2 && record.place.position == 300);
    cr_assert(record.stamp == SUMMARY.stamp && record.time == SUMMARY.time);
    cr_assert_eq(record.catalog_version, SUMMARY.catalog_version);
    cr_assert(progress_covers(&record.after, &SUMMARY.after) &&
              progress_covers(&SUMMARY.after, &record.after));

    struct reader effects = reader_of(record.effects);
    struct effect effect;
    cr_assert(record_next_effect(&effects, &effect));
    cr_assert(effect.kind == EFFECT_ERASURE && effect.id == 4 && effect.stamp == 6);
    CHECK_BYTES(effect.key, LITERAL("a\0"));
    cr_assert(reader_finished(&effects));
    buffer_free(&encoded);
}

TEST(record, is_refused_when_cut_or_of_another_format)
{
    struct buffer encoded = encode((struct effect){.kind = EFFECT_MARKER});
    for (size_t size = 0; size <= encoded.size; size++) {
        CHECK(is_accepted(bytes_of(encoded.data, size)) == (size == encoded.size), "cut at %zu",
              size);
    }
    encoded.data[0]++;
    cr_assert_not(is_accepted(buffer_bytes(&encoded)));
    buffer_free(&encoded);
}

TEST(record, needs_known_effects_and_sound_rows)
{
    struct buffer fragment = {0};
    struct fragment_writer writer = fragment_writer_of(&fragment);
    fragment_put(&writer,
                 &(struct item){.kind = ITEM_ROW_TOMBSTONE, .timestamp = INT64_MAX, .stamp = 2});
    struct effect row = {.kind = EFFECT_ROW, .contents = buffer_bytes(&fragment)};
    cr_assert_not(is_accepted_alone(row));
    row.key = LITERAL("key");
    cr_assert(is_accepted_alone(row));
    row.contents.size--;
    cr_assert_not(is_accepted_alone(row));
    cr_assert_not(is_accepted_alone((struct effect){.kind = EFFECT_LAST + 1}));
    buffer_free(&fragment);
}
