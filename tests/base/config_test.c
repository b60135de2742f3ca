/* config_test.c: addresses and the configuration file. */
#include <stdio.h>

#include "base/address.h"
#include "base/buffer.h"
#include "base/config.h"
#include "tests/support/test.h"

#define KEYS "cluster = east\ngrpc = host:1\nhttp = host:2\npeer = [::1]:3\n"
#define NODE "[node a]\n" KEYS

struct loaded {
    char *directory;
    struct config config;
    struct status status;
    bool succeeded;
};

static void load(struct bytes contents, struct loaded *loaded)
{
    *loaded = (struct loaded){.directory = test_make_directory()};
    char *path = memory_format("%s/rowboat.conf", loaded->directory);
    FILE *file = fopen(path, "w");
    CHECK(file != NULL, "cannot create %s", path);
    fwrite(contents.data, 1, contents.size, file);
    fclose(file);
    loaded->succeeded = config_load(path, &loaded->config, &loaded->status);
    free(path);
}

static void unload(struct loaded *loaded)
{
    config_free(&loaded->config);
    test_remove_directory(loaded->directory);
}

static void check_refused(struct bytes contents, const char *expected)
{
    struct loaded loaded;
    load(contents, &loaded);
    CHECK(!loaded.succeeded, "accepted a file that should give: %s", expected);
    CHECK(strstr(loaded.status.message, expected) != NULL, "got: %s\nexpected: %s",
          loaded.status.message, expected);
    cr_assert_eq(loaded.config.node_count, 0);
    unload(&loaded);
}

static void append_nodes(struct buffer *text, int count, int per_cluster)
{
    for (int index = 0; index < count; index++) {
        char *section = memory_format("[node n%d]\ncluster = c%d\ngrpc = h%d:1\nhttp = h%d:2\n"
                                      "peer = h%d:3\n",
                                      index, index / per_cluster, index, index, index);
        buffer_append(text, bytes_of_string(section));
        free(section);
    }
}

TEST(address, reads_names_and_both_ip_versions)
{
    static const struct {
        const char *text;
        struct address expected;
    } cases[] = {
        {"Db-1.Example.com:8086", {"db-1.example.com", 8086}},
        {"127.0.0.1:65535", {"127.0.0.1", 65535}},
        {"[0:0::0001]:1", {"::1", 1}},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct address address;
        struct status status;
        CHECK(address_parse(cases[index].text, &address, &status), "%s", status.message);
        cr_assert(address_equal(&address, &cases[index].expected), "%s", cases[index].text);
    }
}

TEST(address, names_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"", "expected HOST:PORT"},
        {"host", "expected HOST:PORT"},
        {"[::1]", "expected HOST:PORT"},
        {"http://host:1", "expected HOST:PORT"},
        {":1", "the host must have"},
        {"[]:1", "the host must have"},
        {"::1:8086", "in brackets"},
        {"[host]:1", "must hold an IPv6 address"},
        {"127.0.0.256:1", "not a valid IPv4"},
        {"a b:1", "only letters"},
        {"host:", "the port must be"},
        {"host:0", "the port must be"},
        {"host:+1", "the port must be"},
        {"host:65536", "the port must be"},
        {"host:18446744073709551617", "the port must be"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct address address;
        struct status status;
        CHECK(!address_parse(cases[index][0], &address, &status), "accepted %s", cases[index][0]);
        cr_assert_not_null(strstr(status.message, cases[index][1]), "%s", status.message);
    }
}

TEST(config, reads_untidy_files_like_a_clean_one)
{
    static const char *const files[] = {
        NODE,
        "\xef\xbb\xbf" NODE,
        "[node a]\r\ncluster = east\r\ngrpc = host:1\r\nhttp = host:2\r\npeer = [::1]:3\r\n",
        "# one\r[node a]\rcluster = east\r\rgrpc = host:1\rhttp = host:2\rpeer = [::1]:3\r",
        "[NODE A]\nCluster = East\nGRPC = HOST:1\nHttp = host:2\nPEER = [::1]:3",
        "  [ node \t a ] \n\n  cluster=east \n\tgrpc\t=\thost:1\n  http = host:2\n peer = "
        "[::1]:3\n",
        "[node\u00a0a]\n" KEYS "\u00a0data\u00a0=\u00a0a\u00a0\n",
        "# one\n; two\n[node a] # three\n" KEYS "data = a ; four\n",
    };
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        struct loaded loaded;
        load(bytes_of_string(files[index]), &loaded);
        CHECK(loaded.succeeded, "file %zu: %s", index, loaded.status.message);
        cr_assert_eq(loaded.config.node_count, 1);
        const struct node_config *node = &loaded.config.nodes[0];
        cr_assert_str_eq(node->name, "a");
        cr_assert_str_eq(node->cluster, "east");
        cr_assert_str_eq(node->grpc, "host:1");
        cr_assert_str_eq(node->http, "host:2");
        cr_assert_str_eq(node->peer, "[::1]:3");
        cr_assert_str_eq(node->data + strlen(loaded.directory), "/a");
        unload(&loaded);
    }
}

TEST(config, keeps_an_absolute_data_directory_as_written)
{
    struct loaded loaded;
    load(LITERAL(NODE "data = /Srv/my data#1\n"), &loaded);
    CHECK(loaded.succeeded, "%s", loaded.status.message);
    cr_assert_str_eq(config_find_node(&loaded.config, "a")->data, "/Srv/my data#1");
    cr_assert_null(config_find_node(&loaded.config, "b"));
    unload(&loaded);
}

TEST(config, names_the_file_line_and_cause)
{
    static const char *const cases[][2] = {
        {"# nothing\n", "rowboat.conf: the file has no [node NAME] section"},
        {KEYS, "rowboat.conf:1: \"cluster\" must follow a [node NAME] heading"},
        {NODE "port = 1\n", "rowboat.conf:6: unknown key \"port\""},
        {"[node a]\r\r\n\n\rport = 1\r", "rowboat.conf:5: unknown key \"port\""},
        {NODE "GRPC = host:4\n", "rowboat.conf:6: \"grpc\" is set twice"},
        {NODE "data\nport = 1\n", "rowboat.conf:6: expected KEY = VALUE"},
        {NODE "data =\n", "rowboat.conf:6: \"data\" has no value"},
        {NODE "data = \"here\"\n", "rowboat.conf:6: write the value of \"data\" without quotes"},
        {NODE "data = ~/here\n", "rowboat.conf:6: '~' is not expanded"},
        {NODE "[node A]\n", "rowboat.conf:6: node a is already defined on line 1"},
        {NODE "[node b]\n", "rowboat.conf:6: node b lacks the key \"cluster\""},
        {NODE "[node b]\nhttp = [0::1]:3\n", ":7: the address [0::1]:3 is already used on line 5"},
        {NODE "[cluster east]\n", "rowboat.conf:6: unknown section [cluster east]"},
        {"[node a]\ncluster = east\n", "rowboat.conf:1: node a lacks the key \"grpc\""},
        {"[node a]\ngrpc = host\n", "rowboat.conf:2: bad address \"host\""},
        {"[node a]\ncluster = \x1b[0m\n", "rowboat.conf:2: bad name \"\\x1b[0m\""},
        {"[node]\n", "rowboat.conf:1: unknown section [node]"},
        {"[node a\n", "rowboat.conf:1: a heading must end with ']'"},
        {"[node ..]\n", "rowboat.conf:1: bad name"},
        {"[node a/b]\n", "rowboat.conf:1: bad name"},
        {"[node a1234567890123456789012345678901234567890]\n", "rowboat.conf:1: bad name"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        check_refused(bytes_of_string(cases[index][0]), cases[index][1]);
    }
    check_refused(LITERAL("\xff\xfe[\0n\0"),
                  "rowboat.conf:1: the file holds a NUL byte, as UTF-16");
}

TEST(config, reads_the_longest_line_whole_and_refuses_a_longer_one)
{
    struct loaded loaded;
    char *longest = memory_format(NODE "data = /%0189d\r\n", 7);
    load(bytes_of_string(longest), &loaded);
    CHECK(loaded.succeeded, "%s", loaded.status.message);
    cr_assert_eq(strlen(loaded.config.nodes[0].data), 190);
    unload(&loaded);
    free(longest);

    char *longer = memory_format(NODE "data = /%0190d\n", 7);
    check_refused(bytes_of_string(longer), "rowboat.conf:6: the line is longer than 197 bytes");
    free(longer);
}

TEST(config, limits_the_shape_of_a_deployment)
{
    static const struct {
        int nodes;
        int per_cluster;
        const char *expected;
    } cases[] = {
        {5, 3, "rowboat.conf:16: cluster c1 has 2 nodes; it must have 1, 3 or 5"},
        {7, 7, "cluster c0 has 7 nodes"},
        {MAX_CLUSTERS + 1, 1, "at most 8 clusters"},
        {MAX_NODES + 1, 1, "at most 56 nodes"},
    };
    struct buffer text = {0};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        append_nodes(&text, cases[index].nodes, cases[index].per_cluster);
        check_refused(buffer_bytes(&text), cases[index].expected);
        buffer_clear(&text);
    }

    struct loaded loaded;
    append_nodes(&text, MAX_CLUSTERS * 5, 5);
    load(buffer_bytes(&text), &loaded);
    cr_assert_eq(loaded.config.node_count, 40, "%s", loaded.status.message);
    unload(&loaded);
    buffer_free(&text);
}

TEST(config, explains_a_path_that_is_not_a_file)
{
    struct config config = {0};
    struct status status;
    cr_assert(!config_load("/", &config, &status));
    cr_assert_str_eq(status.message, "/: Is a directory");
    cr_assert(!config_load("/no/such/file", &config, &status));
    cr_assert_eq(status.code, STATUS_INVALID_ARGUMENT);
}
