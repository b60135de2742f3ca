"""Tables, their families and their authorized views, through the admin client."""

import concurrent.futures
import threading

import pytest
from google.api_core import exceptions
from google.cloud.bigtable.column_family import MaxVersionsGCRule
from google.cloud.bigtable_admin_v2 import types
from google.longrunning import operations_pb2
from raw import Raw, aggregate_family, refused, set_cell

SUBSET = {"row_prefixes": [b"z", b"a"], "family_subsets": {"cf": {"qualifiers": [b"q"]}}}
KEY_SCHEMA = {
    "fields": [{"field_name": "id", "type_": {"string_type": {"encoding": {"utf8_bytes": {}}}}}],
    "encoding": {"singleton": {}},
}


def versions(count):
    return {"gc_rule": {"max_num_versions": count}}


def modify(node, name, *modifications):
    return node.tables.modify_column_families(name=name, modifications=modifications)


def families(node, name):
    return sorted(node.tables.get_table(name=name).column_families)


def update(node, name, ignore_warnings=False, **fields):
    request = {"table": {"name": name, **fields}, "update_mask": {"paths": list(fields)}}
    return node.tables.update_table({**request, "ignore_warnings": ignore_warnings})


def create_view(node, table_name, view_id="view", **fields):
    view = {"subset_view": SUBSET, **fields}
    request = {"parent": table_name, "authorized_view_id": view_id, "authorized_view": view}
    return node.tables.create_authorized_view(request).result()


def update_view(node, name, paths=(), **fields):
    request = {"authorized_view": {"name": name, **fields}, "update_mask": {"paths": paths}}
    return node.tables.update_authorized_view(request).result()


def test_the_classic_client_manages_a_table(node, instance):
    owner = node.classic.instance(instance.split("/")[-1])
    table = owner.table("classic")
    assert not table.exists()
    table.create(column_families={"old": MaxVersionsGCRule(2)})
    table.column_family("new", MaxVersionsGCRule(3)).create()
    table.column_family("old").delete()
    assert table.list_column_families() == {"new": table.column_family("new", MaxVersionsGCRule(3))}
    assert owner.list_tables() == [table]
    table.delete()
    assert owner.list_tables() == []


def test_each_view_of_a_table_shows_its_own_parts(first, instance):
    name = first.create_table(instance, {"cf": versions(2)})
    shown = {}
    for view in types.Table.View:
        table = first.tables.get_table({"name": name, "view": view})
        assert table.name == name
        shown[view.name] = (list(table.column_families), sorted(table.cluster_states))
    clusters = ["cluster-1", "cluster-2"]
    assert shown == {
        "VIEW_UNSPECIFIED": (["cf"], []),
        "NAME_ONLY": ([], []),
        "SCHEMA_VIEW": (["cf"], []),
        "REPLICATION_VIEW": ([], clusters),
        "ENCRYPTION_VIEW": ([], []),
        "FULL": (["cf"], clusters),
    }
    assert list(first.tables.list_tables(parent=instance)) == [types.Table(name=name)]
    [listed] = first.tables.list_tables({"parent": instance, "view": "SCHEMA_VIEW"})
    assert listed == first.tables.get_table(name=name)
    assert listed.column_families["cf"] == types.ColumnFamily(versions(2))


@pytest.mark.parametrize(
    ("request_fields", "cause"),
    [
        ({"table_id": ""}, "Table id"),
        ({"table_id": "-dash"}, "Table id"),
        ({"table_id": "a/b"}, "Table id"),
        ({"table_id": "nul\0"}, "Table id"),
        ({"table_id": "t" * 51}, "50 characters"),
        ({"parent": "instances/i"}, "not of the form"),
        ({"parent": "projects/p/instances/i/"}, "not of the form"),
        ({"parent": "projects/p/instances/-"}, "only for listing"),
        ({"table": {"column_families": {"a:b": {}}}}, "family name"),
        ({"table": {"column_families": {"f" * 65: {}}}}, "family name"),
        ({"table": {"column_families": {f"f{n}": {} for n in range(1001)}}}, "at most 1000"),
        ({"table": {"column_families": {"f": aggregate_family("sum", "bytes_type")}}}, "aggregate"),
        ({"table": {"row_key_schema": {"fields": KEY_SCHEMA["fields"]}}}, "encoding"),
        ({"table": {"row_key_schema": KEY_SCHEMA, "column_families": {"id": {}}}}, "'id'"),
        ({"initial_splits": [{"key": b""}]}, "initial_splits"),
        ({"initial_splits": [{"key": b"k" * 4097}]}, "initial_splits"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_nothing(node, instance, request_fields, cause):
    with pytest.raises(exceptions.InvalidArgument, match=cause):
        node.tables.create_table({"parent": instance, "table_id": "t", **request_fields})
    with pytest.raises(exceptions.NotFound):
        node.instances.get_instance(name=instance)


def test_a_deleted_table_is_gone_and_its_name_starts_afresh(node, instance):
    request = {"parent": instance, "table_id": "t", "table": {"column_families": {"cf": {}}}}
    name = node.tables.create_table(request).name
    Raw(node, name).load([b"row"])
    create_view(node, name)
    with pytest.raises(exceptions.AlreadyExists):
        node.tables.create_table(request)
    node.tables.delete_table(name=name)
    for call in (node.tables.get_table, node.tables.delete_table):
        with pytest.raises(exceptions.NotFound, match="Table not found"):
            call(name=name)
    node.tables.create_table(request)
    assert Raw(node, name).keys() == []
    assert list(node.tables.list_authorized_views(parent=name)) == []


def test_initial_splits_are_sorted_and_kept_across_edits(node, instance):
    name = node.create_table(instance, splits=[b"m", b"c", b"m"])
    modify(node, name, {"id": "more", "create": {}})
    assert [key for key, _ in Raw(node, name).sample()] == [b"c", b"m", b""]


def test_only_a_table_of_microseconds_takes_them(node, instance):
    coarse, fine = node.create_table(instance), node.create_table(instance, granularity="MICROS")
    granularities = [node.tables.get_table(name=name).granularity.name for name in (coarse, fine)]
    assert granularities == ["MILLIS", "MICROS"]
    with refused("INVALID_ARGUMENT", "granularity"):
        Raw(node, coarse).mutate(b"row", set_cell(timestamp=1001))
    table = Raw(node, fine, microsecond_timestamp=True)
    table.mutate(b"row", set_cell(timestamp=1001))
    assert [cell.timestamp for cell in table.read()] == [1001]


def test_an_instance_holds_a_thousand_tables_and_lists_them_in_pages(node, instance):
    names = sorted(node.create_table(instance) for _ in range(1000))
    with pytest.raises(exceptions.InvalidArgument, match="at most 1000 tables"):
        node.create_table(instance)
    node.create_table(instance + "0")
    for size, sizes in [(0, [1000]), (500, [500, 500]), (300, [300, 300, 300, 100])]:
        pages = list(node.tables.list_tables({"parent": instance, "page_size": size}).pages)
        assert [len(page.tables) for page in pages] == sizes
        assert [table.name for page in pages for table in page.tables] == names
    node.instances.delete_instance(name=instance)
    assert list(node.tables.list_tables(parent=instance)) == []


def test_a_page_token_outlasts_its_table_but_fits_no_other_list(node, instance):
    names = sorted(node.create_table(instance) for _ in range(2))
    token = node.tables.list_tables({"parent": instance, "page_size": 1}).next_page_token
    node.tables.delete_table(name=names[0])
    rest = node.tables.list_tables({"parent": instance, "page_token": token})
    assert [table.name for table in rest] == names[1:]
    other_list = {"parent": instance + "0", "page_token": token}
    for bad in (other_list, {"page_token": "junk"}, {"page_size": -1}):
        with pytest.raises(exceptions.InvalidArgument, match="page_"):
            node.tables.list_tables({"parent": instance, **bad})


def test_modifications_apply_in_order_and_a_new_family_is_empty(node, table_name):
    Raw(node, table_name).load([b"row"])
    table = modify(
        node,
        table_name,
        {"id": "cf", "drop": True},
        {"id": "cf", "create": {}},
        {"id": "a", "create": versions(1)},
        {"id": "a", "update": versions(2)},
    )
    assert table == node.tables.get_table(name=table_name)
    assert table.column_families["a"] == types.ColumnFamily(versions(2))
    assert Raw(node, table_name).read() == []


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ({"id": "new", "create": {}}, exceptions.AlreadyExists),
        ({"id": "missing", "update": {}}, exceptions.NotFound),
        ({"id": "missing", "drop": True}, exceptions.NotFound),
        ({"id": "new", "drop": False}, exceptions.InvalidArgument),
        ({"id": "new"}, exceptions.InvalidArgument),
        ({"id": "new", "update": {}, "update_mask": {"paths": ["x"]}}, exceptions.InvalidArgument),
    ],
)
def test_one_bad_modification_stops_them_all(node, table_name, last, error):
    Raw(node, table_name).load([b"row"])
    with pytest.raises(error):
        modify(node, table_name, {"id": "cf", "drop": True}, {"id": "new", "create": {}}, last)
    assert families(node, table_name) == ["cf"]
    assert Raw(node, table_name).keys() == [b"row"]


def test_an_aggregates_type_is_completed_and_fixed(node, instance):
    name = node.create_table(instance, {"sum": aggregate_family("sum"), "plain": {}})
    family = modify(node, name, {"id": "sum", "update": versions(1)}).column_families["sum"]
    aggregate = family.value_type.aggregate_type
    assert "sum" in aggregate and aggregate.state_type == aggregate.input_type
    retype = {"update_mask": {"paths": ["value_type"]}}
    text = {"value_type": {"string_type": {"encoding": {"utf8_bytes": {}}}}}
    maximum = aggregate_family("max_")
    for family_id, wanted in [("sum", text), ("sum", maximum), ("plain", maximum)]:
        with pytest.raises(exceptions.InvalidArgument, match="Immutable fields"):
            modify(node, name, {"id": family_id, "update": wanted, **retype})
    table = modify(node, name, {"id": "plain", "update": text, **retype})
    assert table.column_families["plain"] == types.ColumnFamily(text)


def test_edits_that_race_from_two_clusters_are_all_kept(first, second, instance):
    name = first.create_table(instance, {})
    ids = [f"f{number:02}" for number in range(20)]

    def add(family_id, endpoint):
        modify(endpoint, name, {"id": family_id, "create": {}})

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(add, ids, [first, second] * 10))
    assert families(first, name) == families(second, name) == ids


def test_protection_blocks_every_admin_delete_until_it_is_lifted(node, instance):
    name = node.create_table(instance, deletion_protection=True)
    Raw(node, name).load([b"row"])
    deletes = [
        lambda: node.tables.drop_row_range({"name": name, "row_key_prefix": b"r"}),
        lambda: modify(node, name, {"id": "cf", "drop": True}),
        lambda: node.tables.delete_table(name=name),
        lambda: node.instances.delete_instance(name=instance),
    ]
    for delete in deletes:
        with pytest.raises(exceptions.FailedPrecondition, match="deletion protection"):
            delete()
    assert Raw(node, name).keys() == [b"row"]
    assert not update(node, name, deletion_protection=False).result().deletion_protection
    for delete in deletes:
        delete()


def test_a_row_key_schema_is_added_or_removed_but_never_changed(node, table_name):
    table = update(node, table_name, row_key_schema=KEY_SCHEMA).result()
    assert table.row_key_schema == types.Type.Struct(KEY_SCHEMA)
    for schema in (KEY_SCHEMA, None):
        with pytest.raises(exceptions.InvalidArgument, match="row_key_schema"):
            update(node, table_name, row_key_schema=schema)
    assert "row_key_schema" not in update(node, table_name, True, row_key_schema=None).result()


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({}, exceptions.InvalidArgument),
        ({"granularity": "MICROS"}, exceptions.InvalidArgument),
        ({"column_families": {}}, exceptions.MethodNotImplemented),
        ({"change_stream_config": {}}, exceptions.MethodNotImplemented),
        ({"automated_backup_policy": {}}, exceptions.MethodNotImplemented),
    ],
)
def test_an_update_that_cannot_be_honoured_is_refused(node, table_name, fields, error):
    with pytest.raises(error):
        update(node, table_name, **fields)


def test_any_node_reports_an_operation(first, second, instance):
    operation = update(first, first.create_table(instance), deletion_protection=True).operation
    assert operation.done and operation.metadata.type_url.endswith(".UpdateTableMetadata")
    stub = second.channel.unary_unary(
        "/google.longrunning.Operations/GetOperation",
        lambda name: operations_pb2.GetOperationRequest(name=name).SerializeToString(),
        operations_pb2.Operation.FromString,
    )
    assert stub(operation.name) == operation
    for name in ("", "operations/", "operations/x", operation.name + "x"):
        with refused("NOT_FOUND"):
            stub(name)


def test_drop_row_range_removes_a_prefix_or_everything(node, table_name):
    table = Raw(node, table_name)
    table.load([b"a", b"b", b"b1", b"b\xff", b"c", b"\xff", b"\xff\xff"])

    def keys_after(**target):
        node.tables.drop_row_range({"name": table_name, **target})
        return table.keys()

    assert keys_after(row_key_prefix=b"b") == [b"a", b"c", b"\xff", b"\xff\xff"]
    assert keys_after(row_key_prefix=b"\xff") == [b"a", b"c"]
    for bad in ({}, {"row_key_prefix": b""}):
        with pytest.raises(exceptions.InvalidArgument):
            keys_after(**bad)
    with pytest.raises(exceptions.PermissionDenied):
        keys_after(name=create_view(node, table_name).name, row_key_prefix=b"a")
    assert keys_after(delete_all_data_from_table=False) == [b"a", b"c"]
    assert keys_after(delete_all_data_from_table=True) == []
    table.load([b"b"])
    assert table.keys() == [b"b"]


def test_drop_row_range_needs_every_cluster(deployment, first, connect, instance):
    name = first.create_table(instance)
    Raw(first, name).load([b"drop", b"keep"])
    request = {"name": name, "row_key_prefix": b"d"}
    with deployment.outage("cluster-2"), pytest.raises(exceptions.ServiceUnavailable):
        first.tables.drop_row_range(request)
    assert Raw(first, name).keys() == [b"drop", b"keep"]
    first.tables.drop_row_range(request)
    assert Raw(connect(deployment.address("cluster-2")), name).keys() == [b"keep"]


def test_sampling_dropping_and_changing_families_lose_no_concurrent_write(node, table_name):
    table = Raw(node, table_name)
    done = threading.Event()

    def write():
        written = []
        while not done.is_set() and len(written) < 50_000:
            batch = [b"keep%06d" % number for number in range(len(written), len(written) + 100)]
            table.load([*batch, b"drop"])
            written += batch
        return written

    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        for _ in range(20):
            modify(node, table_name, {"id": "brief", "create": {}})
            table.load([b"brief"], set_cell(family="brief"))
            assert table.sample()[-1][0] == b""
            node.tables.drop_row_range({"name": table_name, "row_key_prefix": b"drop"})
            modify(node, table_name, {"id": "brief", "drop": True})
        done.set()
    assert table.keys(rows={"row_ranges": [{"start_key_closed": b"keep"}]}) == writer.result()


def test_the_catalog_survives_a_crash(own_server, connect, instance):
    node = connect(own_server.address)
    name = node.create_table(instance, {"cf": versions(3)}, deletion_protection=True)
    node.tables.delete_table(name=node.create_table(instance))
    view = create_view(node, name)
    table = node.tables.get_table(name=name)
    own_server.process.kill()
    own_server.start()
    node = connect(own_server.address)
    assert list(node.tables.list_tables({"parent": instance, "view": "SCHEMA_VIEW"})) == [table]
    assert node.tables.get_authorized_view({"name": view.name, "view": "FULL"}) == view


def test_a_view_is_shown_in_as_much_detail_as_is_asked(node, table_name):
    views = [create_view(node, table_name, id_, deletion_protection=True) for id_ in "abc"]
    view = views[0]
    assert view.subset_view == types.AuthorizedView.SubsetView(SUBSET)
    basic = types.AuthorizedView(name=view.name, etag=view.etag, deletion_protection=True)
    assert node.tables.get_authorized_view({"name": view.name, "view": "BASIC"}) == basic
    assert node.tables.get_authorized_view(name=view.name) == view
    names = [types.AuthorizedView(name=view.name) for view in views]
    assert list(node.tables.list_authorized_views(parent=table_name)) == names
    request = {"parent": table_name, "view": "FULL", "page_size": 2}
    assert list(node.tables.list_authorized_views(request)) == views


def test_a_view_update_changes_what_its_mask_names(node, table_name):
    name = create_view(node, table_name, deletion_protection=True).name
    other = {"row_prefixes": [b"other"]}
    view = update_view(node, name, ["subset_view.row_prefixes"], subset_view=other)
    assert view.subset_view == types.AuthorizedView.SubsetView({**SUBSET, **other})
    view = update_view(node, name, subset_view=other)
    assert view.subset_view == types.AuthorizedView.SubsetView(other) and view.deletion_protection
    assert not update_view(node, name, ["*"], subset_view=other).deletion_protection


def test_a_stale_etag_or_protection_keeps_a_view(node, table_name):
    stale = create_view(node, table_name)
    name = stale.name
    update_view(node, name, etag=stale.etag, deletion_protection=True)
    with pytest.raises(exceptions.Aborted):
        update_view(node, name, ["*"], etag=stale.etag)
    with pytest.raises(exceptions.Aborted):
        node.tables.delete_authorized_view({"name": name, "etag": stale.etag})
    with pytest.raises(exceptions.FailedPrecondition):
        node.tables.delete_authorized_view(name=name)
    with pytest.raises(exceptions.FailedPrecondition):
        node.tables.delete_table(name=table_name)
    etag = update_view(node, name, ["deletion_protection"]).etag
    node.tables.delete_authorized_view({"name": name, "etag": etag})
    with pytest.raises(exceptions.NotFound):
        node.tables.get_authorized_view(name=name)


def test_a_bad_view_is_refused(node, table_name):
    def subset(count):
        prefixes = {"qualifier_prefixes": [b"%d" % number for number in range(count)]}
        return {"family_subsets": {"a": prefixes, "b": prefixes}}

    create_view(node, table_name, subset_view=subset(10))
    with pytest.raises(exceptions.AlreadyExists):
        create_view(node, table_name)
    with pytest.raises(exceptions.InvalidArgument, match="10 distinct"):
        create_view(node, table_name, "other", subset_view=subset(11))
    with pytest.raises(exceptions.NotFound):
        create_view(node, table_name + "x")
