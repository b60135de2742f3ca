#include "consistency/ledger.h"

#include "tests/support/test.h"

static uint64_t stamp_of_record(void *context, struct log_place place)
{
    (void)context;
    return place.position << 12 | place.origin_id << 1;
}

static void ignore_departure(void *context, const struct account *account)
{
    (void)context;
    (void)account;
}

static void settle(struct ledger *ledger)
{
    ledger_settle(ledger, &(struct ledger_observer){stamp_of_record, ignore_departure, NULL});
}

/* Of clusters 1, 2 and 3. */
static struct ledger found(uint32_t own_id)
{
    struct ledger ledger = {.own_id = own_id};
    for (uint32_t cluster_id = 1; cluster_id <= 3; cluster_id++) {
        cr_assert(ledger_add(&ledger, cluster_id));
    }
    return ledger;
}

static void hear(struct ledger *ledger, const struct ledger *other)
{
    ledger_note_seen(ledger, other->own_id, ledger_applied(other));
    settle(ledger);
}

static void apply_expulsion(struct ledger *ledger, uint32_t cluster_id, struct log_place place)
{
    ledger_expel(ledger, cluster_id, place);
    ledger_note_applied(ledger, place);
    settle(ledger);
}

TEST(ledger, a_record_is_stable_once_every_cluster_has_acknowledged_it)
{
    struct ledger ledgers[] = {found(1), found(2), found(3)};
    struct log_place record = {1, 1};
    for (size_t index = 0; index < COUNT_OF(ledgers); index++) {
        ledger_note_applied(&ledgers[index], record);
    }
    uint64_t stamp = stamp_of_record(NULL, record);
    hear(&ledgers[0], &ledgers[1]);
    struct horizon horizon = ledger_horizon(&ledgers[0]);
    cr_assert_not(ledger_is_stable(&ledgers[0], record) || horizon_covers(&horizon, stamp));

    hear(&ledgers[0], &ledgers[2]);
    horizon = ledger_horizon(&ledgers[0]);
    cr_assert(ledger_is_stable(&ledgers[0], record) && horizon_covers(&horizon, stamp));
    cr_assert_not(ledger_is_stable(&ledgers[0], (struct log_place){1, 2}));
}

TEST(ledger, an_acknowledgement_counts_only_after_all_that_it_names)
{
    struct ledger ledgers[] = {found(1), found(2), found(3)};
    struct log_place record = {1, 1};
    struct log_place concurrent = {2, 1};
    for (size_t index = 0; index < COUNT_OF(ledgers); index++) {
        ledger_note_applied(&ledgers[index], record);
    }
    ledger_note_applied(&ledgers[1], concurrent);
    hear(&ledgers[0], &ledgers[1]);
    hear(&ledgers[0], &ledgers[2]);
    cr_assert_not(ledger_is_stable(&ledgers[0], record));

    ledger_note_applied(&ledgers[0], concurrent);
    hear(&ledgers[0], &ledgers[1]);
    cr_assert(ledger_is_stable(&ledgers[0], record));
}

TEST(ledger, the_first_survivor_to_forget_a_cluster_does_not_strand_the_other)
{
    struct ledger first = found(1);
    struct ledger second = found(2);
    struct log_place last_words = {3, 5};
    struct log_place expulsion = {1, 1};
    ledger_note_applied(&first, last_words);
    apply_expulsion(&first, 3, expulsion);
    cr_assert_not(ledger_is_stable(&first, expulsion));

    ledger_note_applied(&second, last_words);
    apply_expulsion(&second, 3, expulsion);
    hear(&second, &first);
    cr_assert_null(ledger_find(&second, 3));
    hear(&first, &second);
    cr_assert_null(ledger_find(&first, 3));
    cr_assert(ledger_is_stable(&first, expulsion));
}

TEST(ledger, of_two_expulsions_that_cross_the_lower_origin_wins)
{
    struct ledger first = found(1);
    struct ledger second = found(2);
    ledger_expel(&first, 3, (struct log_place){1, 7});
    ledger_expel(&first, 3, (struct log_place){2, 4});
    ledger_expel(&second, 3, (struct log_place){2, 4});
    ledger_expel(&second, 3, (struct log_place){1, 7});
    cr_assert_eq(ledger_find(&first, 3)->expulsion.origin_id, 1);
    cr_assert_eq(ledger_find(&second, 3)->expulsion.origin_id, 1);
}

TEST(ledger, more_clusters_can_come_and_go_than_it_holds_at_once)
{
    struct ledger ledger = {.own_id = 1};
    ledger_add(&ledger, 1);
    for (uint32_t cluster_id = 2; cluster_id < 3 * MAX_ORIGINS; cluster_id++) {
        cr_assert(ledger_add(&ledger, cluster_id));
        ledger_note_applied(&ledger, (struct log_place){cluster_id, 1});
        apply_expulsion(&ledger, cluster_id, (struct log_place){1, cluster_id});
        cr_assert_eq(ledger.count, 1);
        cr_assert_eq(progress_position(ledger_applied(&ledger), cluster_id), 1);
    }
}

TEST(ledger, survives_encoding_and_refuses_to_be_cut_short)
{
    struct ledger ledger = found(1);
    ledger_note_applied(&ledger, (struct log_place){2, 300});
    apply_expulsion(&ledger, 3, (struct log_place){1, 1});
    struct buffer encoded = {0};
    ledger_encode(&ledger, &encoded);

    struct ledger decoded = {.own_id = 1};
    for (size_t size = 0; size <= encoded.size; size++) {
        struct reader reader = reader_of(bytes_of(encoded.data, size));
        ledger_decode(&reader, &decoded);
        CHECK(reader_finished(&reader) == (size == encoded.size), "cut at %zu", size);
    }
    cr_assert_eq(progress_position(ledger_applied(&decoded), 2), 300);
    cr_assert_eq(ledger_find(&decoded, 3)->standing, STANDING_EXPELLED);
    cr_assert_eq(ledger_find(&decoded, 3)->expulsion.position, 1);
    buffer_free(&encoded);
}
