#include "model/catalog.h"
#include "tests/support/test.h"

struct saved_pair {
    struct bytes key;
    struct bytes value;
    bool present;
};

/* A catalog, a change to it, and what storage has been told. */
struct fixture {
    struct catalog *catalog;
    struct catalog_change change;
    struct arena arena;
    struct saved_pair pairs[16];
    size_t pair_count;
    const char *drops; /* "TABLE_ID/FAMILY " for each drop of the last change. */
};

static void save(void *context, struct bytes key, const struct bytes *value)
{
    struct fixture *fixture = context;
    size_t index = 0;
    while (index < fixture->pair_count && !bytes_equal(fixture->pairs[index].key, key)) {
        index++;
    }
    CHECK(index < COUNT_OF(fixture->pairs), "too many pairs");
    fixture->pair_count = MAX(fixture->pair_count, index + 1);
    fixture->pairs[index] = (struct saved_pair){
        .key = arena_copy(&fixture->arena, key),
        .value = arena_copy(&fixture->arena, value == NULL ? BYTES_EMPTY : *value),
        .present = value != NULL,
    };
}

static void dropped(void *context, uint32_t table_id, struct bytes family_key)
{
    struct fixture *fixture = context;
    const char *family = (const char *)arena_copy(&fixture->arena, family_key).data;
    fixture->drops = arena_format(&fixture->arena, "%s%u/%s ", fixture->drops, table_id, family);
}

static struct fixture *fixture_create(void)
{
    struct fixture *fixture = NEW(struct fixture);
    fixture->catalog = catalog_create();
    catalog_change_begin(&fixture->change, fixture->catalog);
    return fixture;
}

static void fixture_destroy(struct fixture *fixture)
{
    catalog_change_free(&fixture->change);
    catalog_destroy(fixture->catalog);
    arena_free(&fixture->arena);
    free(fixture);
}

/* Applies the change and begins the next. */
static bool apply(struct fixture *fixture)
{
    struct buffer encoded = {0};
    catalog_change_encode(&fixture->change, &encoded);
    fixture->drops = "";
    struct catalog_observer observer = {save, dropped, fixture};
    bool applied = catalog_apply(fixture->catalog, buffer_bytes(&encoded), &observer);
    buffer_free(&encoded);
    catalog_change_free(&fixture->change);
    catalog_change_begin(&fixture->change, fixture->catalog);
    return applied;
}

/* The table has the families "b" and "a", whose ids follow its own. */
static void put_new_table(struct fixture *fixture, const char *name)
{
    struct family families[] = {
        {.name = LITERAL("b"), .aggregator = AGGREGATOR_SUM, .attributes = LITERAL("type")},
        {.name = LITERAL("a"), .gc_rule = {.kind = GC_RULE_MAX_VERSIONS, .limit = 3}},
    };
    struct table table = {
        .name = bytes_of_string(name),
        .id = catalog_change_new_id(&fixture->change),
        .create_time = 123,
        .granularity_micros = MILLISECOND,
        .owner_cluster_id = 2,
        .families = families,
        .family_count = COUNT_OF(families),
        .attributes = LITERAL("protected"),
    };
    families[0].id = catalog_change_new_id(&fixture->change);
    families[1].id = catalog_change_new_id(&fixture->change);
    catalog_change_put_table(&fixture->change, &table);
}

static struct fixture *fixture_with_table(void)
{
    struct fixture *fixture = fixture_create();
    put_new_table(fixture, "t");
    cr_assert(apply(fixture));
    return fixture;
}

TEST(catalog, a_table_is_found_whole_by_name_and_id)
{
    struct fixture *fixture = fixture_with_table();
    const struct table *table = catalog_find_table(fixture->catalog, LITERAL("t"));
    cr_assert_eq(table, catalog_find_table_by_id(fixture->catalog, 1));
    cr_assert_null(catalog_find_table_by_id(fixture->catalog, 0));
    cr_assert_null(catalog_find_resource(fixture->catalog, LITERAL("t")));
    cr_assert(table->create_time == 123 && table->granularity_micros == MILLISECOND);
    cr_assert_eq(table->owner_cluster_id, 2);
    CHECK_BYTES(table->attributes, LITERAL("protected"));

    cr_assert_eq(table_find_family(table, LITERAL("a")), &table->families[0]);
    cr_assert_eq(table_find_family_by_key(table, LITERAL("b\0\2")), &table->families[1]);
    cr_assert_null(table_find_family_by_key(table, LITERAL("b\0\3")));
    cr_assert_null(table_find_family(table, LITERAL("c")));
    cr_assert_eq(table->families[0].gc_rule.limit, 3);
    cr_assert_eq(table->families[1].aggregator, AGGREGATOR_SUM);
    CHECK_BYTES(table->families[1].attributes, LITERAL("type"));
    fixture_destroy(fixture);
}

TEST(catalog, a_listing_keeps_to_its_prefix_and_kind)
{
    struct fixture *fixture = fixture_create();
    put_new_table(fixture, "b/2");
    put_new_table(fixture, "a/1");
    put_new_table(fixture, "b/1");
    catalog_change_put_resource(&fixture->change, LITERAL("b/3"), BYTES_EMPTY);
    cr_assert(apply(fixture));

    const struct catalog *catalog = fixture->catalog;
    struct bytes prefix = LITERAL("b/");
    CHECK_BYTES(catalog_next_table(catalog, prefix, BYTES_EMPTY)->name, LITERAL("b/1"));
    CHECK_BYTES(catalog_next_table(catalog, prefix, LITERAL("b/1"))->name, LITERAL("b/2"));
    CHECK_BYTES(catalog_next_table(catalog, prefix, LITERAL("b/11"))->name, LITERAL("b/2"));
    CHECK_BYTES(catalog_next_resource(catalog, prefix, BYTES_EMPTY)->name, LITERAL("b/3"));
    cr_assert_null(catalog_next_table(catalog, prefix, LITERAL("b/2")));
    cr_assert_null(catalog_next_table(catalog, LITERAL("a/"), LITERAL("a/1")));
    fixture_destroy(fixture);
}

TEST(catalog, only_ids_that_disappear_are_dropped)
{
    struct fixture *fixture = fixture_with_table();
    struct table table = *catalog_find_table(fixture->catalog, LITERAL("t"));
    table.name = LITERAL("renamed");
    catalog_change_put_table(&fixture->change, &table);
    catalog_change_delete_table(&fixture->change, LITERAL("t"));
    cr_assert(apply(fixture));
    cr_assert_str_eq(fixture->drops, "");

    table = *catalog_find_table_by_id(fixture->catalog, 1);
    struct family families[] = {table.families[0], table.families[1]};
    families[1].id = catalog_change_new_id(&fixture->change);
    table.families = families;
    catalog_change_put_table(&fixture->change, &table);
    cr_assert(apply(fixture));
    cr_assert_str_eq(fixture->drops, "1/b ");

    put_new_table(fixture, "renamed");
    put_new_table(fixture, "renamed");
    cr_assert(apply(fixture));
    cr_assert_str_eq(fixture->drops, "1/ ");
    fixture_destroy(fixture);
}

TEST(catalog, a_bad_change_changes_nothing)
{
    struct fixture *fixture = fixture_with_table();
    const struct table *original = catalog_find_table(fixture->catalog, LITERAL("t"));

    catalog_change_delete_table(&fixture->change, LITERAL("t"));
    fixture->change.base_version--;
    cr_assert_not(apply(fixture), "planned from an older version");

    catalog_change_delete_table(&fixture->change, LITERAL("t"));
    put_new_table(fixture, "u");
    fixture->change.edits.size--;
    cr_assert_not(apply(fixture), "cut short");

    catalog_change_put_table(&fixture->change, &(struct table){.name = LITERAL("u"), .id = 1});
    cr_assert_not(apply(fixture), "two tables with one id");

    struct family twins[] = {{.name = LITERAL("a")}, {.name = LITERAL("a")}};
    struct table table = {.name = LITERAL("u"), .id = 2, .families = twins, .family_count = 2};
    catalog_change_put_table(&fixture->change, &table);
    cr_assert_not(apply(fixture), "two families with one name");

    cr_assert_eq(catalog_version(fixture->catalog), 1);
    cr_assert_eq(catalog_find_table_by_id(fixture->catalog, 1), original);
    cr_assert_null(catalog_find_table(fixture->catalog, LITERAL("u")));
    cr_assert_eq(fixture->pair_count, 2);
    fixture_destroy(fixture);
}

TEST(catalog, saved_pairs_restore_everything_and_no_id_returns)
{
    struct fixture *fixture = fixture_with_table();
    put_new_table(fixture, "gone");
    catalog_change_put_resource(&fixture->change, LITERAL("kept"), LITERAL("contents"));
    catalog_change_put_resource(&fixture->change, LITERAL("gone"), LITERAL("contents"));
    cr_assert(apply(fixture));
    catalog_change_delete_table(&fixture->change, LITERAL("gone"));
    catalog_change_delete_resource(&fixture->change, LITERAL("gone"));
    cr_assert(apply(fixture));

    struct catalog *restored = catalog_create();
    for (size_t index = fixture->pair_count; index > 0; index--) {
        const struct saved_pair *pair = &fixture->pairs[index - 1];
        cr_assert(!pair->present || catalog_restore(restored, pair->key, pair->value));
    }
    CHECK_BYTES(catalog_find_table_by_id(restored, 1)->name, LITERAL("t"));
    CHECK_BYTES(catalog_find_resource(restored, LITERAL("kept"))->contents, LITERAL("contents"));
    cr_assert_null(catalog_find_table(restored, LITERAL("gone")));
    cr_assert_null(catalog_find_resource(restored, LITERAL("gone")));

    struct catalog_change change;
    catalog_change_begin(&change, restored);
    cr_assert_eq(change.base_version, 3);
    cr_assert_eq(catalog_change_new_id(&change), 7);
    cr_assert_not(catalog_restore(restored, LITERAL("\1damaged"), LITERAL("\1")));
    catalog_destroy(restored);
    fixture_destroy(fixture);
}
