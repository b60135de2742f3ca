"""`rowboat verify`, on sound deployments under load and on planted differences."""

import contextlib
import itertools
import sqlite3

from clusters import await_replication, pin
from fleet import INSTANCE, Ledger, repeating, set_cell


def keep_database(fleet, name):
    """Returns the path of a copy of the node's database, which has also flushed its buffer."""
    backup = fleet.directory / f"{name}.backup"
    fleet.run("backup", backup, "--http", fleet.http(name))
    copy = backup.with_suffix(".db")
    copy.write_bytes(backup.read_bytes()[40:-32])
    backup.unlink()
    return copy


def tamper(fleet, name, copy, script):
    """Runs SQL on a node's database, with an older copy attached as `earlier`."""
    earlier = copy.rename(copy.with_suffix(".earlier"))
    keep_database(fleet, name)
    fleet.kill(name)
    with contextlib.closing(sqlite3.connect(fleet.directory / name / "rowboat.db")) as database:
        database.execute("ATTACH ? AS earlier", (str(earlier),))
        database.executescript(script)
    fleet.serve(name)


def turn_rows_back(fleet, name, copy):
    """Gives a node the rows that it had earlier, with sound checksums and nothing else amiss."""
    tamper(fleet, name, copy, "DELETE FROM blocks; INSERT INTO blocks SELECT * FROM earlier.blocks")


def turn_entry_back(fleet, name, copy, entry):
    """The same for one entry of the catalog."""
    chosen = f"substr(key, 3) = x'{entry.encode().hex()}'"
    script = f"INSERT INTO state SELECT * FROM earlier.state WHERE {chosen}"
    tamper(fleet, name, copy, f"DELETE FROM state WHERE {chosen}; {script}")


def flickering(ledger, endpoint, profile):
    """A step that makes one row come and go, always with the same cell."""
    mutations = itertools.cycle([set_cell(b"on"), {"delete_from_row": {}}])
    return lambda: endpoint.stub.mutate_row(
        table_name=ledger.name, app_profile_id=profile, row_key=b"hot", mutations=[next(mutations)]
    )


def test_only_planted_differences_are_named(fleet, connect):
    fleet.found(east="abc", west="d")
    east = connect(fleet.address("a"))
    ledger = Ledger(east, row_count=6000)
    profiles = [pin(east, INSTANCE, cluster) for cluster in ("east", "west")]
    load = [flickering(ledger, east, profile) for profile in profiles]
    with repeating(*load, *(ledger.writer(east, profile) for profile in profiles)):
        for _ in range(3):
            verdict = fleet.json("verify")
            assert verdict["rows"] >= 6000 and not verdict["differences"] and not verdict["gaps"]
    await_replication(east, ledger.name)

    copy = keep_database(fleet, "c")
    ledger.put(east, b"old-05999", b"changed")
    turn_rows_back(fleet, "c", copy)
    copy = keep_database(fleet, "d")
    ledger.put(east, b"added\xff\x1b", b"value")
    turn_rows_back(fleet, "d", copy)

    with repeating(*load):
        verdict = fleet.json("verify", code=4)
    assert {bytes.fromhex(row["row_hex"]): row["versions"] for row in verdict["differences"]} == {
        b"old-05999": {"a": 1, "b": 1, "c": 2, "d": 1},
        b"added\xff\x1b": {"a": 1, "b": 1, "c": 1, "d": None},
    }
    assert r"added\xff\x1b  a=1 b=1 c=1 d=absent" in fleet.run("verify", code=4)


def test_differences_in_the_catalog_are_named(fleet, connect):
    fleet.found(east="abc", west="d")
    east = connect(fleet.address("a"))
    wide = {f"{number:064}": {} for number in range(100)}
    tables = [east.create_table(INSTANCE, wide) for _ in range(300)]  # More than a slice.
    last = max(tables)
    with repeating(lambda: east.tables.delete_table(name=east.create_table(INSTANCE))):
        verdict = fleet.json("verify")
    assert verdict["rows"] == 0 and not verdict["differences"]

    copy = keep_database(fleet, "c")
    east.tables.modify_column_families(name=last, modifications=[{"id": f"{0:064}", "drop": True}])
    turn_entry_back(fleet, "c", copy, last)
    copy = keep_database(fleet, "d")
    profile = f"{INSTANCE}/appProfiles/{pin(east, INSTANCE, 'west')}"
    turn_entry_back(fleet, "d", copy, profile)

    differences = fleet.json("verify", code=4)["differences"]
    assert {(row["table"], row["row"]): row["versions"] for row in differences} == {
        ("catalog", last): {"a": 1, "b": 1, "c": 2, "d": 1},
        ("catalog", profile): {"a": 1, "b": 1, "c": 1, "d": None},
    }


def test_long_names_are_shown_whole(fleet, connect):
    fleet.found(east="abc")
    endpoint = connect(fleet.address("a"))
    table = endpoint.create_table(f"projects/{'p' * 100}/instances/{'i' * 100}")
    copy = keep_database(fleet, "c")
    endpoint.stub.mutate_row(table_name=table, row_key=b"k" * 300, mutations=[set_cell(b"")])
    turn_rows_back(fleet, "c", copy)
    assert f"{table}  {'k' * 300}  a=1 b=1 c=absent" in fleet.run("verify", code=4)


def test_no_answer_is_not_a_pass(fleet):
    fleet.found(east="abc")
    fleet.run("member", "transfer-leader", "a")
    assert fleet.run("verify").startswith("Complete.")
    fleet.kill("c")
    assert [gap["node"] for gap in fleet.json("verify", code=3)["gaps"]] == ["c"]
