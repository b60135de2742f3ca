"""`rowboat backup` and `rowboat restore`."""

import hashlib

from clusters import await_replication, pin
from fleet import INSTANCE, Ledger, repeating
from servers import Server, running, wait_until


def test_a_backup_under_load_has_every_acknowledged_write(fleet, connect, connect_ots):
    fleet.found(east="a", west="b")
    east, west = connect(fleet.address("a")), connect(fleet.address("b"))
    ledger = Ledger(east)
    counter = connect_ots(fleet.http("b"), "fleet")
    counter.create()
    counter.count_up("a")
    with repeating(ledger.writer(east), ledger.writer(west), ledger.writer(west)):
        wait_until(lambda: len(ledger.rows) > 3050, "the load runs")
        acknowledged = ledger.rows.copy()
        fleet.run("backup", "saved")
    fleet.stop()

    fleet.configure(north="cde", south="f")
    for name in "cdef":
        assert f"--node {name}" in fleet.run("restore", "saved", "--node", name)
    fleet.serve("cdef")
    north = connect(fleet.address("d"))
    restored = ledger.read(north)
    assert acknowledged.items() <= restored.items() <= ledger.rows.items()
    assert connect_ots(fleet.http("f"), "fleet").count_up("a") == 2

    ledger.put(north, b"later", b"value")
    await_replication(north, ledger.name)
    assert ledger.read(north, pin(north, INSTANCE, "south")) == restored | {b"later": b"value"}
    fleet.run("verify")


def test_only_a_sound_backup_goes_into_an_empty_directory(fleet, own_server, connect):
    def run(*arguments, code=0):
        return fleet.run(*arguments, code=code, config=())

    ledger = Ledger(connect(own_server.address))
    backup = fleet.directory / "saved"
    said = run("backup", backup, "--http", own_server.http)
    sound = backup.read_bytes()
    assert hashlib.sha256(sound[:-32]).hexdigest() in said
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "already exists" in run("backup", backup, "--http", own_server.http, code=1)

    def flipped(offset):
        return sound[:offset] + bytes([sound[offset] ^ 1]) + sound[offset:][1:]

    target = fleet.directory / "restored"
    for contents, complaint in [
        (b"", "cut short"),
        (flipped(0), "not a Rowboat backup"),
        (flipped(19), "later release"),
        (flipped(30), "fails its checksum"),
        (flipped(32), "should have"),
        (flipped(len(sound) // 2), "fails its checksum"),
        (flipped(-1), "fails its checksum"),
        (sound[:-1], "should have"),
        (sound + b"\0", "should have"),
    ]:
        (fleet.directory / "bad").write_bytes(contents)
        assert complaint in run("restore", "bad", "--data", target / "data", code=1)
        assert not list((target / "data").iterdir())

    run("restore", backup, "--data", target / "data")
    assert "is not empty" in run("restore", backup, "--data", target / "data", code=1)
    with running(Server, target) as restored:
        assert ledger.read(connect(restored.address)) == ledger.rows


def test_an_interrupted_restore_is_run_again_and_data_is_left_alone(fleet, connect):
    fleet.found(east="a")
    ledger = Ledger(connect(fleet.address("a")))
    fleet.run("backup", "saved")
    fleet.stop()
    fleet.configure(east="b")
    restore = ("restore", "saved", "--node", "b")
    data = fleet.directory / "b"
    marker = data / "newcomer.unfinished"

    def run_again():
        assert "is unfinished" in fleet.run("serve", "--node", "b", code=2)
        fleet.run(*restore)
        assert {path.name for path in data.iterdir()} == {"identity", "rowboat.db"}

    def check_refused():
        before = {path: path.read_bytes() for path in data.iterdir()}
        assert "is not empty" in fleet.run(*restore, code=1)
        assert before == {path: path.read_bytes() for path in data.iterdir()}

    fleet.crash(*restore)
    run_again()
    marker.touch()  # As after a crash before the last step.
    run_again()
    marker.touch()
    (data / "identity").rename(data / "identity.new")  # And before the one before.
    run_again()

    fleet.serve("b")
    assert ledger.read(connect(fleet.address("b"))) == ledger.rows
    fleet.stop()
    marker.touch()  # It gives no right to the files of a node that has run.
    check_refused()
    for path in data.iterdir():
        if path.name != "rowboat.db":
            path.unlink()
    check_refused()
