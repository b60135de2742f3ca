"""TLS and credentials, on loopback. tests/deployment runs the shared checks between machines."""

import contextlib
import shutil
import socket
import ssl
import stat

import pytest
from cryptography import x509
from secured import OTS_TABLE, TABLE, VIEW, Site, rowboat
from security_checks import SecurityChecks, furnish
from servers import PATIENCE_SECONDS, Process, reserved_ports, wait_until

SECURITY = "[security]\ncertificates = certs\ncredentials = credentials.json\n"
CONFIG = ("--config", "rowboat.conf")
ADD = ("principal", "add")


def configure(directory, port, names, security=SECURITY, host="127.0.0.1"):
    sections = [
        f"[node {name}]\ncluster = {name.split('-')[0]}\ngrpc = {host}:{port + 3 * index}\n"
        f"http = {host}:{port + 3 * index + 1}\npeer = {host}:{port + 3 * index + 2}\n"
        for index, name in enumerate(names)
    ]
    (directory / "rowboat.conf").write_text(security + "".join(sections))


@contextlib.contextmanager
def running_site(directory, names):
    log = directory / "nodes.log"
    with reserved_ports() as port, contextlib.ExitStack() as stack:
        configure(directory, port, names)
        rowboat(directory, "certs", *CONFIG)
        rowboat(directory, *ADD, "first", *CONFIG, "--monitor", "--output", "first.secret")
        for name in names:
            process = Process(log, "serve", "--config", directory / "rowboat.conf", "--node", name)
            stack.callback(process.stop)
            process.wait_until(lambda name=name: f"{name}: serving" in log.read_text(), "it serves")
        site = stack.enter_context(Site(directory, lambda: None, log.read_text))
        for node in site.nodes:
            wait_until(lambda node=node: site.get("/readyz", node=node).ok, "it is ready")
        yield site


@pytest.fixture
def lone(tmp_path):
    with running_site(tmp_path, ["east-1"]) as site:
        yield site


@pytest.fixture
def port():
    with reserved_ports() as first:
        yield first


class TestOnLoopback(SecurityChecks):
    @pytest.fixture(scope="class")
    @staticmethod
    def site(tmp_path_factory):
        names = ["east-1", "east-2", "east-3", "west-1"]
        with running_site(tmp_path_factory.mktemp("secured"), names) as site:
            furnish(site)
            yield site

    @pytest.mark.parametrize(
        "path", ["/", "/console/main.js", "/console/catalog", "/console/rows", "/metrics"]
    )
    def test_the_console_and_metrics_need_credentials(self, site, path):
        for token in (None, "wrong", site.secret("expired")):
            answer = site.get(path, token)
            assert answer.status_code == 401
            assert answer.headers["WWW-Authenticate"].startswith("Basic")

    @pytest.mark.parametrize(
        ("name", "sees_status", "tables", "profile_count"),
        [
            ("monitor", True, [], 0),
            ("view-admin", False, [], 0),
            ("table-admin", False, [TABLE], 0),
            ("instance-reader", False, [TABLE], 1),
        ],
    )
    def test_the_console_honours_rights(self, site, name, sees_status, tables, profile_count):
        def get(path, **query):
            return site.get(path, auth=("anybody", site.secret(name)), params=query)

        assert get("/").ok
        for path in ("/metrics", "/console/status"):
            assert get(path).status_code == (200 if sees_status else 403)
        catalog = get("/console/catalog").json()
        names = [table["name"] for table in catalog["tables"]]
        assert [name for name in names if name in (TABLE, OTS_TABLE)] == tables
        assert len(catalog["app_profiles"]) == profile_count
        assert catalog["has_view_role"] == (name == "view-admin")
        assert get("/console/rows", table=VIEW).status_code == (403 if sees_status else 404)
        assert get("/console/rows", table=TABLE).status_code == (200 if tables else 403)
        for other in (OTS_TABLE, f"{OTS_TABLE}-missing"):
            assert get("/console/rows", table=other).status_code == 403

    def test_data_and_keys_are_private(self, site):
        paths = [*site.directory.glob("*/**/*"), *site.directory.glob("*.secret")]
        paths += [site.directory / name for name in ("east-1", "certs", "credentials.json")]
        exposed = [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]
        assert {path.suffix for path in exposed} == {".crt"}


def handshake(site, port_name, protocol):
    """Returns the node's certificate, having checked it strictly."""
    context = ssl.create_default_context(cafile=site.authority)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols([protocol])
    host, port = site.nodes[0][port_name].split(":")
    with (
        socket.create_connection((host, port), PATIENCE_SECONDS) as plain,
        context.wrap_socket(plain, server_hostname=host) as secure,
    ):
        assert secure.selected_alpn_protocol() == protocol
        return secure.getpeercert()


def await_log(site, text):
    wait_until(lambda: text in site.read_logs(), f"the log says {text}")


def test_certificates_reload_and_bad_ones_are_passed_over(lone):
    old = handshake(lone, "grpc", "h2")
    lone.run("certs", "--node", "east-1", "--hosts", "db.internal", "--days", 3)
    await_log(lone, "days left")
    new = handshake(lone, "http", "http/1.1")
    assert new != old and ("DNS", "db.internal") in new["subjectAltName"]
    (lone.directory / "certs/east-1.crt").write_text("half a file")
    await_log(lone, "keeping the old certificates: cannot use")
    assert handshake(lone, "grpc", "h2") == new


def test_an_authority_is_replaced_as_the_manual_says(lone):
    certs = lone.directory / "certs"
    old_authority = lone.authority.read_text()
    fresh = lone.directory / "fresh"
    fresh.mkdir()
    shutil.copy(lone.directory / "rowboat.conf", fresh)
    rowboat(fresh, "certs", *CONFIG)
    new_authority = (fresh / "certs/ca.crt").read_text()
    old = handshake(lone, "grpc", "h2")

    lone.authority.write_text(old_authority + new_authority)
    await_log(lone, "reloaded the certificates")
    assert handshake(lone, "grpc", "h2") == old
    for name in ("east-1.key", "east-1.crt"):
        (fresh / "certs" / name).replace(certs / name)
    wait_until(lambda: handshake(lone, "grpc", "h2") != old, "the new certificate is in use")
    lone.authority.write_text(new_authority)
    assert "leader" in lone.run("status", "--token-file", "first.secret")


def test_bad_credentials_are_passed_over(lone):
    (lone.directory / "credentials.json").write_text('{"verifier": hunter2}')
    await_log(lone, "credentials.json:1: this is not valid JSON")
    assert lone.get("/status", lone.secret("first")).ok
    assert "hunter" not in lone.read_logs()


def test_a_node_refuses_to_leave_loopback_unsecured(tmp_path, port):
    configure(tmp_path, port, ["east-1"], security="", host="0.0.0.0")
    assert "rowboat certs" in rowboat(tmp_path, "serve", *CONFIG, "--node", "east-1", code=2)
    assert "no [security] section" in rowboat(tmp_path, "certs", *CONFIG, code=2)
    configure(tmp_path, port, ["east-1"], security="[security]\ncertificates = certs\n")
    assert "rowboat.conf:1: [security] needs both" in rowboat(tmp_path, "certs", *CONFIG, code=2)


def test_a_node_says_what_is_wrong_with_its_files(tmp_path, port):
    def complaint():
        return rowboat(tmp_path, "serve", *CONFIG, "--node", "east-1", code=2)

    configure(tmp_path, port, ["east-1", "west-1"])
    certs = tmp_path / "certs"
    assert "rowboat certs --help" in complaint()
    rowboat(tmp_path, "certs", *CONFIG)
    assert "rowboat principal --help" in complaint()
    (certs / "east-1.key").chmod(0o640)
    assert "chmod 600" in complaint()
    (certs / "west-1.key").replace(certs / "east-1.key")
    assert "mismatch" in complaint()
    (certs / "west-1.crt").replace(certs / "east-1.crt")
    assert "not a certificate for east-1" in complaint()


def test_certs_makes_only_what_is_missing_or_named(tmp_path, port):
    configure(tmp_path, port, ["east-1"])
    rowboat(tmp_path, "certs", *CONFIG)
    before = {path: path.read_bytes() for path in (tmp_path / "certs").iterdir()}
    rowboat(tmp_path, "certs", *CONFIG)
    rowboat(tmp_path, "certs", *CONFIG, "--node", "East-4", "--hosts", "db.internal,::1")
    for bad in (("--node", "east-5"), ("--node", "ca", "--hosts", "a"), ("--hosts", "a:1")):
        rowboat(tmp_path, "certs", *CONFIG, *bad, code=2)
    for days in ("0", "3651", "3x"):
        rowboat(tmp_path, "certs", *CONFIG, "--node", "east-1", "--days", days, code=2)
    assert before == {path: path.read_bytes() for path in before}
    added, authority = (
        x509.load_pem_x509_certificate((tmp_path / f"certs/{name}.crt").read_bytes())
        for name in ("east-4", "ca")
    )
    added.verify_directly_issued_by(authority)
    assert "CN=east-4" in added.subject.rfc4514_string()


def test_a_renewal_keeps_its_hosts_unless_it_is_given_others(tmp_path, port):
    def renew(*options):
        rowboat(tmp_path, "certs", *CONFIG, "--node", "east-1", *options)
        certificate = x509.load_pem_x509_certificate((tmp_path / "certs/east-1.crt").read_bytes())
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return sorted(str(name.value) for name in names)

    configure(tmp_path, port, ["east-1"])
    assert renew("--hosts", "db.internal,::1") == renew() == ["127.0.0.1", "::1", "db.internal"]
    assert renew("--hosts", "new.internal") == ["127.0.0.1", "new.internal"]


def test_a_refused_principal_changes_nothing(tmp_path, port):
    configure(tmp_path, port, ["east-1"])
    rowboat(tmp_path, *ADD, "first", *CONFIG, "--monitor", "--output", "taken")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for cause, *arguments in (
        ("already a principal", "first", "--monitor"),
        ("bad name", "two words", "--monitor"),
        ("give a role", "second"),
        ("bad resource", "second", "--reader", "projects/p/tables/t"),
        ("bad resource", "second", "--admin", "projects/p,"),
        ("--expires takes", "second", "--monitor", "--expires", "soon"),
        ("unknown kind", "second", "--monitor", "--kind", "password"),
    ):
        assert cause in rowboat(tmp_path, *ADD, *arguments, *CONFIG, "--output", "new", code=2)
    taken = rowboat(tmp_path, *ADD, "second", *CONFIG, "--monitor", "--output", "taken", code=1)
    assert "File exists" in taken
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
