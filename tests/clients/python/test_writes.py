"""The write contract. A test named wN checks rule N of docs/writes.md."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from clusters import await_replication, create_profile, pin
from google.api_core import exceptions
from google.cloud.bigtable import data
from google.cloud.bigtable.data import read_modify_write_rules as rules
from google.cloud.bigtable.data import row_filters
from raw import (
    DELETE_ROW,
    SERVER_TIME,
    Cell,
    Raw,
    append,
    delete_cells,
    delete_family,
    increment,
    int64,
    refused,
    set_cell,
)
from servers import wait_until

YEAR_2100 = 4102444800 * 10**6


@pytest.fixture
def raw(node, instance):
    return Raw(node, node.create_table(instance, {"cf": {}, "other": {}}))


def test_the_data_client_makes_all_four_kinds_of_write(table):
    table.mutate_row(b"a", data.SetCell("cf", b"q", b"one"))
    table.bulk_mutate_rows([data.RowMutationEntry(b"b", data.SetCell("cf", b"q", b"two"))])
    delete = data.DeleteAllFromRow()
    assert table.check_and_mutate_row(
        b"a", row_filters.LiteralValueFilter(b"one"), true_case_mutations=delete
    )
    assert int(table.read_modify_write_row(b"c", rules.IncrementRule("cf", b"q", 7))[0]) == 7
    rows = table.read_rows(data.ReadRowsQuery())
    assert [(row.row_key, row[0].value) for row in rows] == [(b"b", b"two"), (b"c", int64(7))]


def test_the_classic_client_writes_and_reads(node, table_name):
    instance_id, table_id = table_name.split("/")[3::2]
    table = node.classic.instance(instance_id).table(table_id)
    row = table.direct_row(b"key")
    row.set_cell("cf", b"q", b"value")
    assert [status.code for status in table.mutate_rows([row])] == [0]
    assert table.read_row(b"key").cell_value("cf", b"q") == b"value"


def test_w1_a_write_needs_a_table_a_profile_and_a_mutation(node, raw):
    with refused("NOT_FOUND"):
        Raw(node, raw.name + "-missing").mutate(b"key", set_cell())
    with refused("NOT_FOUND"):
        Raw(node, raw.name, "missing").mutate(b"key", set_cell())
    for name in ("", "just-an-id"):
        with refused("INVALID_ARGUMENT"):
            Raw(node, name).mutate(b"key", set_cell())
    with refused("INVALID_ARGUMENT", "Exactly one"):
        raw.mutate(b"key", set_cell(), authorized_view_name=raw.name + "/authorizedViews/v")
    with refused("INVALID_ARGUMENT", "No mutations provided"):
        raw.mutate(b"key")
    Raw(node, raw.name, "default").mutate(b"key", set_cell())
    assert raw.keys() == [b"key"]


def test_w2_key_family_qualifier_and_timestamp_identify_a_cell(raw):
    raw.mutate(b"a", set_cell(value=b"replaced"))
    raw.mutate(b"b", set_cell(b"", b"", 0))
    raw.mutate(b"a", set_cell(), set_cell(timestamp=2000), set_cell(b"r"), set_cell(family="other"))
    assert raw.read() == [
        Cell(b"a", "cf", b"q", 2000, b"v"),
        Cell(b"a", "cf", b"q", 1000, b"v"),
        Cell(b"a", "cf", b"r", 1000, b"v"),
        Cell(b"a", "other", b"q", 1000, b"v"),
        Cell(b"b", "cf", b"", 0, b""),
    ]


def test_w3_timestamps_have_millisecond_precision(raw):
    with refused("INVALID_ARGUMENT", "Timestamp granularity mismatch"):
        raw.mutate(b"key", set_cell(timestamp=3023483279876543))
    generated = {"timestamp_origin": "CLIENT_AUTO_GENERATED", **set_cell(timestamp=1999)}
    raw.mutate(b"key", set_cell(timestamp=3023483279876000), generated)
    assert [cell.timestamp for cell in raw.read()] == [3023483279876000, 1000]


def test_a_microsecond_table_serves_only_clients_that_know_of_them(node, instance):
    name = node.create_table(instance, granularity=2)
    aware = Raw(node, name, microsecond_timestamp=True)
    aware.mutate(b"key", set_cell(timestamp=1234))
    assert aware.read()[0].timestamp == 1234
    with refused("FAILED_PRECONDITION"):
        Raw(node, name).read()
    with refused("FAILED_PRECONDITION"):
        Raw(node, name).mutate(b"key", set_cell())


@pytest.mark.parametrize(
    "write",
    [
        lambda raw, cells: raw.mutate(b"key", *cells),
        lambda raw, cells: raw.check(b"key", if_false=cells),
        lambda raw, cells: raw.load([b"%d" % index for index in range(500)], *cells),
    ],
    ids=["simple", "conditional", "batch"],
)
def test_w4_a_request_has_one_server_timestamp(raw, write):
    cells = [set_cell(b"%d" % index, timestamp=SERVER_TIME) for index in range(20)]
    before = time.time()
    write(raw, cells)
    [timestamp] = {cell.timestamp for cell in raw.read()}
    assert timestamp % 1000 == 0
    assert before - 1 <= timestamp / 1e6 <= time.time() + 1


@pytest.mark.parametrize(
    ("mutation", "code", "message"),
    [
        (set_cell(family="missing"), "NOT_FOUND", "Requested column family not found"),
        (delete_cells(family="missing"), "NOT_FOUND", "Requested column family not found"),
        (delete_family("missing"), "NOT_FOUND", "Requested column family not found"),
        (set_cell(timestamp=1), "INVALID_ARGUMENT", "granularity"),
        (set_cell(timestamp=-2000), "INVALID_ARGUMENT", "negative"),
        (delete_cells(start=1), "INVALID_ARGUMENT", "granularity"),
        (delete_cells(start=2000, end=1000), "INVALID_ARGUMENT", "time range"),
        (delete_cells(start=1000, end=1000), "INVALID_ARGUMENT", "time range"),
        ({}, "INVALID_ARGUMENT", "No kind of mutation"),
    ],
)
def test_w5_a_bad_mutation_after_a_delete_leaves_the_row_untouched(raw, mutation, code, message):
    raw.mutate(b"key", set_cell())
    with refused(code, message):
        raw.mutate(b"key", DELETE_ROW, mutation)
    with refused(code, message):
        raw.check(b"key", if_true=[DELETE_ROW, mutation])
    assert raw.values() == [b"v"]


@pytest.mark.parametrize(
    ("delete", "left"),
    [
        (delete_cells(start=2000, end=3000), b"13ro"),
        (delete_cells(start=2000), b"1ro"),
        (delete_cells(end=3000), b"3ro"),
        ({"delete_from_column": {"family_name": "cf", "column_qualifier": b"q"}}, b"ro"),
        (delete_cells(b"absent"), b"123ro"),
        (delete_family(), b"o"),
        (DELETE_ROW, b""),
    ],
)
def test_a_delete_removes_what_it_covers(raw, delete, left):
    versions = [set_cell(value=b"%d" % age, timestamp=age * 1000) for age in (1, 2, 3)]
    raw.mutate(b"key", *versions, set_cell(b"r", b"r"), set_cell(value=b"o", family="other"))
    raw.mutate(b"key", delete)
    assert sorted(b"".join(raw.values())) == sorted(left)


@pytest.mark.parametrize("delete", [delete_cells(), delete_family(), DELETE_ROW])
def test_a_delete_hides_no_later_write(raw, delete):
    raw.mutate(b"a", set_cell(value=b"before", timestamp=9000), delete, set_cell(value=b"after"))
    raw.mutate(b"b", delete)
    raw.mutate(b"b", set_cell(value=b"after", timestamp=0))
    assert raw.values() == [b"after", b"after"]


def test_every_write_refuses_an_empty_key(raw):
    for write in (
        lambda: raw.mutate(b"", set_cell()),
        lambda: raw.load([b"key", b""]),
        lambda: raw.check(b"", if_false=[set_cell()]),
        lambda: raw.modify(b"", increment(1)),
    ):
        with refused("INVALID_ARGUMENT", "Row keys must be non-empty"):
            write()
    assert raw.read() == []


def test_w8_rules_apply_in_order_and_only_changed_cells_return(raw):
    raw.mutate(b"key", set_cell(value=b"some"), set_cell(b"untouched"))
    cells = raw.modify(b"key", increment(2, family="other"), append(b"thing"), append(b"body"))
    assert [(cell.family, cell.value) for cell in cells] == [
        ("cf", b"somethingbody"),
        ("other", int64(2)),
    ]
    assert raw.values() == [b"somethingbody", b"some", b"v", int64(2)]


def test_w8_concurrent_increments_are_atomic(raw):
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: raw.modify(b"key", increment(1))[0].value, range(200))
    assert sorted(results) == [int64(count) for count in range(1, 201)]


def test_an_append_never_goes_behind_the_newest_cell(raw):
    raw.mutate(b"key", set_cell(value=b"a", timestamp=YEAR_2100))
    expected = [Cell(b"key", "cf", b"q", YEAR_2100, b"ab")]
    assert raw.modify(b"key", append(b"b")) == expected
    assert raw.read() == expected


@pytest.mark.parametrize(
    ("stored", "amount", "result"),
    [(None, 5, 5), (b"", -5, -5), (int64(-7), 10, 3), (int64(2**63 - 1), 2, -(2**63 - 1))],
)
def test_w9_an_increment_works_on_64_signed_bits(raw, stored, amount, result):
    if stored is not None:
        raw.mutate(b"key", set_cell(value=stored))
    assert raw.modify(b"key", increment(amount))[0].value == int64(result)


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        (increment(1), "FAILED_PRECONDITION"),
        (increment(1, family="missing"), "NOT_FOUND"),
        ({"family_name": "cf"}, "INVALID_ARGUMENT"),
    ],
)
def test_a_bad_rule_undoes_the_rules_before_it(raw, rule, code):
    raw.mutate(b"key", set_cell(value=b"short"))
    with refused(code):
        raw.modify(b"key", append(b"x", b"first"), rule)
    assert raw.values() == [b"short"]


def test_w10_the_client_retries_a_write_across_a_restart(own_server, connect, instance):
    node = connect(own_server.address)
    table = node.open(node.create_table(instance))
    own_server.stop()
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(exceptions.ServiceUnavailable):
            table.read_modify_write_row(b"key", rules.IncrementRule("cf", b"count", 1))
        write = pool.submit(table.mutate_row, b"key", data.SetCell("cf", b"q", b"v"))
        own_server.start()
        write.result()
    assert [cell.value for cell in table.read_row(b"key")] == [b"v"]


def test_w11_the_predicate_chooses_a_list(raw):
    lists = {"if_true": [set_cell(value=b"true")], "if_false": [set_cell(value=b"false")]}
    for predicate, matches in [
        (None, False),
        (None, True),
        ({"value_regex_filter": b"false"}, False),
        ({"value_regex_filter": b"false"}, True),
    ]:
        assert raw.check(b"key", predicate, **lists) == matches
        assert raw.values() == [b"true" if matches else b"false"]


def test_w11_one_of_many_racing_claims_wins(raw):
    def claim(number):
        return raw.check(b"lock", if_false=[set_cell(b"%d" % number)])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(claim, range(64))).count(False) == 1
    assert len(raw.read()) == 1


def test_w12_one_list_may_be_empty_but_not_both(raw):
    with refused("INVALID_ARGUMENT", "No mutations provided"):
        raw.check(b"key")
    assert not raw.check(b"key", if_true=[set_cell()])
    assert raw.read() == []


def test_form_is_checked_in_both_lists_and_families_in_the_chosen_one(raw):
    with refused("INVALID_ARGUMENT"):
        raw.check(b"key", if_true=[set_cell(timestamp=1)], if_false=[set_cell()])
    assert not raw.check(b"key", if_true=[set_cell(family="missing")], if_false=[set_cell()])
    assert raw.values() == [b"v"]


def test_w14_every_entry_needs_a_mutation(raw):
    for entries in ([], [(b"a", [set_cell()]), (b"b", [])]):
        with refused("INVALID_ARGUMENT", "No mutations provided"):
            raw.bulk(entries)
    assert raw.read() == []


def test_w15_each_entry_is_atomic_and_has_its_own_status(raw):
    good, bad = [set_cell()], [set_cell(), set_cell(family="missing")]
    codes = raw.bulk_codes([(b"a", bad), (b"b", good), (b"c", bad), (b"d", bad), (b"e", good)])
    assert codes == ["NOT_FOUND", "OK", "NOT_FOUND", "NOT_FOUND", "OK"]
    assert raw.keys() == [b"b", b"e"]


def test_w15_entries_for_one_row_run_one_after_another(raw):
    raw.bulk((b"key", [DELETE_ROW, set_cell(b"%d" % index)]) for index in range(10))
    assert [cell.qualifier for cell in raw.read()] == [b"9"]


def test_a_malformed_entry_fails_the_whole_batch(raw):
    with refused("INVALID_ARGUMENT", "entry 1"):
        raw.bulk([(b"a", [set_cell()]), (b"b", [set_cell(timestamp=1)])])
    assert raw.read() == []


def test_w16_batches_and_simple_writes_store_the_same(raw):
    keys = [b"%02d" % index for index in range(50)]
    raw.load(keys)
    batched = raw.read()
    raw.load(keys, DELETE_ROW)
    for key in keys:
        raw.mutate(key, set_cell())
    assert len(batched) == 50 and raw.read() == batched


def test_a_request_may_be_compressed(raw):
    raw.mutate(b"key", set_cell(value=b"x" * 100_000), compression=grpc.Compression.Gzip)
    assert raw.values() == [b"x" * 100_000]


class TestTwoClusters:
    @pytest.fixture
    def name(self, first, instance):
        return first.create_table(instance)

    def test_w13_transactions_need_a_profile_that_allows_them(self, first, instance, name):
        routing = {"cluster_id": "cluster-1"}
        plain = create_profile(first, instance, "plain", single_cluster_routing=routing)
        for profile in ("", plain):
            raw = Raw(first, name, profile)
            with refused("FAILED_PRECONDITION", "Single-row transactions are not allowed"):
                raw.modify(b"key", increment(1))
            with refused("FAILED_PRECONDITION", "Single-row transactions are not allowed"):
                raw.check(b"key", if_false=[set_cell()])
        allowed = Raw(first, name, pin(first, instance, "cluster-2"))
        assert allowed.modify(b"key", increment(1))[0].value == int64(1)
        assert allowed.check(b"key", if_true=[DELETE_ROW])

    def test_w21_another_cluster_never_shows_part_of_a_mutation(self, first, second, name):
        def write():
            for version in range(1, 51):
                cells = [set_cell(b"%d" % index, b"%d" % version) for index in range(30)]
                Raw(first, name).mutate(b"key", DELETE_ROW, *cells)
            await_replication(first, name)

        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(write)
            while not writer.done():
                values = Raw(second, name).values()
                assert values == values[:1] * 30
            writer.result()
        assert Raw(second, name).values() == [b"50"] * 30

    def test_w21_repeated_and_overlapping_deletes_replicate(self, first, second, name):
        old, new = delete_cells(end=8000), delete_cells(start=5000, end=10_000)
        Raw(first, name).mutate(b"key", old, old, new, set_cell())
        await_replication(first, name)
        assert Raw(second, name).values() == [b"v"]

    def test_w22_every_node_reads_what_the_same_cluster_took(
        self, deployment, connect, first, instance, name
    ):
        profile = pin(first, instance, "cluster-2")
        nodes = [Raw(connect(node["grpc"]), name, profile) for node in deployment.nodes]
        for number, writer in enumerate(nodes):
            writer.mutate(b"key", set_cell(value=b"%d" % number))
            assert [reader.values() for reader in nodes] == [[b"%d" % number]] * len(nodes)

    def test_w23_a_token_from_one_client_holds_for_another(self, first, second, name):
        keys = [b"%04d" % index for index in range(2000)]
        Raw(first, name).load(keys)
        token = first.tables.generate_consistency_token(name=name).consistency_token
        request = {"name": name, "consistency_token": token, "standard_read_remote_writes": {}}
        wait_until(lambda: second.tables.check_consistency(request).consistent, "the token holds")
        assert Raw(second, name).keys() == keys
        assert first.tables.check_consistency(request).consistent

    def test_w24_clusters_converge_on_the_later_write(self, first, second, name):
        sides = {b"first": Raw(first, name), b"second": Raw(second, name)}
        keys = [b"%03d" % index for index in range(200)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda side: sides[side].load(keys, set_cell(value=side)), sides))
        await_replication(first, name)
        assert sides[b"first"].read() == sides[b"second"].read()
        for value, side in sides.items():
            side.load(keys, set_cell(value=value))
            await_replication(first, name)
            assert all(reader.values() == [value] * 200 for reader in sides.values())
