"""What the console's pages answer. tests/console drives them in a browser."""

import base64
import re

import pytest
from clusters import pin
from ots import TABLE
from pages import get
from raw import DELETE_ROW, MIB, Raw, aggregate_family, int64, set_cell
from servers import wait_until


def browse(server, table, **keys):
    query = {name: base64.b64encode(key) for name, key in keys.items()}
    return get(server.http, "/console/rows", table=table, **query).json()


def keys_of(page):
    return [bytes.fromhex(row["key"]) for row in page["rows"]]


def shown(value, kind="bytes", size=None):
    return {"type": kind, "bytes": value.hex(), "size": len(value) if size is None else size}


def test_every_file_is_built_in_and_may_load_nothing_else(server):
    waiting, seen = ["/"], set()
    while waiting:
        answer = get(server.http, waiting.pop())
        assert answer.ok, answer.url
        policy = answer.headers["Content-Security-Policy"]
        assert set(re.findall(r"'\S+'", policy)) == {"'none'", "'self'", "'script'"}
        assert policy.startswith("default-src 'none'")
        names = set(re.findall(r'"(?:console|\.)/(\w+\.\w+)"', answer.text)) - seen
        seen |= names
        waiting += [f"/console/{name}" for name in names]
    assert {"console.css", "main.js", "plot.js"} <= seen
    assert get(server.http, "/console/missing.js").status_code == 404


def test_the_status_has_the_traffic_of_every_node(deployment, second, instance):
    def counts():
        traffic = get(deployment.nodes[0]["http"], "/console/status").json()["traffic"]
        return {name: sum(node["counts"]) for name, node in traffic.items()}

    second.create_table(instance)
    wait_until(lambda: len(counts()) == 6 and counts()["node-4"] > 0, "all nodes report")


def test_the_catalog_lists_tables_and_profiles(server, node, instance):
    families = {"cf": {"gc_rule": {"max_num_versions": 2}}, "sums": aggregate_family("sum")}
    name = node.create_table(instance, families)
    pin(node, instance, "cluster-1")
    catalog = get(server.http, "/console/catalog").json()
    (table,) = (table for table in catalog["tables"] if table["name"] == name)
    assert [family["aggregator"] for family in table["families"]] == [None, "sum"]
    assert table["families"][0]["gc_rule"] == {"kind": "max_versions", "limit": 2, "children": []}
    profiles = {profile["name"]: profile for profile in catalog["app_profiles"]}
    profile = profiles[f"{instance}/appProfiles/only-cluster-1"]
    assert profile["routing"] == {"kind": "single", "clusters": ["cluster-1"]}
    assert profile["transactions"]


def test_pages_cover_a_prefix_exactly(server, node, table_name):
    raw = Raw(node, table_name)
    wanted = [b"b\xff" + bytes([number]) for number in range(50)]
    raw.load([b"b", *wanted, b"b\xff\xff", b"c"])
    raw.mutate(b"b\xff\xff", DELETE_ROW)
    first = browse(server, table_name, prefix=b"b\xff")
    second = browse(server, table_name, prefix=b"b\xff", start=bytes.fromhex(first["next"]))
    assert keys_of(first) + keys_of(second) == wanted
    assert second["next"] is None


def test_a_large_row_is_cut_short(server, node, table_name):
    raw = Raw(node, table_name)
    raw.mutate(
        b"key",
        *(set_cell(b"a", b"old", 1000), set_cell(b"a", b"\x00new\xff", 2000)),
        *(set_cell(b"b", b"x" * 300), set_cell(b"c", bytes(2 * MIB))),
        *(set_cell(b"d%d" % number) for number in range(100)),
    )
    (row,) = browse(server, table_name)["rows"]
    values = [cell["value"] for cell in row["cells"]]
    assert values[:2] == [shown(b"\x00new\xff"), shown(b"x" * 256, size=300)]
    assert values[2]["size"] == 2 * MIB and len(values[2]["bytes"]) <= 512
    assert len(values) == 20 and row["has_more"]


def test_tablestore_rows_keep_their_types(server, ots):
    ots.create(key=[("user", "STRING"), ("number", "INTEGER")])
    ots.put([("user", "ada"), ("number", -1)], ("count", 2**62), ("name", "seven.."))
    ots.put([("user", "bare"), ("number", 0)])
    table = f"projects/tablestore/instances/{ots.instance}/tables/{TABLE}"
    full, bare = browse(server, table)["rows"]
    key = [shown(b"ada", "string"), shown(int64(-1), "integer")]
    assert [column["value"] for column in full["key_columns"]] == key
    values = [shown(int64(2**62), "integer"), shown(b"seven..", "string")]
    assert [cell["value"] for cell in full["cells"]] == values
    assert bare["cells"] == []


@pytest.mark.parametrize(
    ("query", "code", "text"),
    [
        ({"table": b"<b>\xff"}, 404, "<b>\\xff"),
        ({"table": None}, 404, "not found"),
        ({"prefix": "!"}, 400, "prefix is not base64"),
        ({"prefix": "Yg", "start": "YQ"}, 400, "start does not begin with prefix"),
    ],
)
def test_a_bad_query_is_refused_in_plain_text(server, table_name, query, code, text):
    answer = get(server.http, "/console/rows", **{"table": table_name, **query})
    assert answer.status_code == code and text in answer.text
    assert answer.headers["Content-Type"].startswith("text/plain")
