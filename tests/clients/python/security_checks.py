"""What any secured deployment must do. Subclasses supply `site`, whose first and last nodes are in
different clusters."""

import time
from types import SimpleNamespace

import grpc
import ots
import pytest
import tablestore
from clusters import await_replication
from google.api_core import exceptions
from google.auth import crypt, jwt
from google.auth import exceptions as auth_exceptions
from google.auth.transport.requests import Request
from google.cloud import bigtable, bigtable_admin_v2, bigtable_v2
from google.cloud.bigtable.data import BigtableDataClient, ReadRowsQuery, SetCell
from google.cloud.bigtable_admin_v2 import BigtableTableAdminClient
from google.oauth2 import service_account
from raw import MIB, Raw, refused, set_cell
from secured import INSTANCE, PRINCIPALS, TABLE, VIEW
from servers import PATIENCE_SECONDS

SERVICES = {
    "google.bigtable.v2.Bigtable": bigtable_v2.BigtableClient,
    "google.bigtable.admin.v2.BigtableTableAdmin": BigtableTableAdminClient,
    "google.bigtable.admin.v2.BigtableInstanceAdmin": bigtable_admin_v2.BigtableInstanceAdminClient,
}
IMPLEMENTED_METHOD_COUNT = 34
READS = {
    *("PingAndWarm", "ReadRows", "SampleRowKeys", "GenerateConsistencyToken", "CheckConsistency"),
    *("GetTable", "GetAuthorizedView", "GetInstance", "GetCluster", "GetAppProfile"),
    *("ListTables", "ListAuthorizedViews", "ListInstances", "ListClusters", "ListAppProfiles"),
}
WRITES = {"MutateRow", "MutateRows", "CheckAndMutateRow", "ReadModifyWriteRow"}
NO_RIGHT = "OTSNoPermissionAccess"


def every_method():
    """Yields the path and the request type of each method that the official clients know."""
    yield (
        "/google.bigtable.admin.v2.BigtableInstanceAdmin/UpdateInstance",
        bigtable_admin_v2.Instance.pb(),
    )
    for service, client in SERVICES.items():
        types = (bigtable_admin_v2 if "admin" in service else bigtable_v2).types
        for function in dir(client):
            method = function.title().replace("_", "")
            if request := getattr(types, f"{method}Request", None):
                yield f"/{service}/{method}", request.pb()


def aimed_at(request, resource):
    """Puts the name in every field that could say what the request is about."""
    for field in request.DESCRIPTOR.fields:
        if field.name in ("name", "parent", "table_name"):
            setattr(request, field.name, resource)
        elif field.name in ("table", "instance", "app_profile", "authorized_view"):
            getattr(request, field.name).name = resource
    return request.SerializeToString()


def sweep(endpoint, resource):
    """Calls every method. Returns the status of each that Rowboat implements, by its name."""
    codes = {}
    for path, request_type in every_method():
        call = endpoint.channel.unary_stream(path)(
            aimed_at(request_type(), resource), PATIENCE_SECONDS
        )
        try:
            list(call)
            code = "OK"
        except grpc.RpcError as error:
            code = error.code().name
        if code != "UNIMPLEMENTED":
            codes[path.split("/")[-1]] = code
    assert len(codes) == IMPLEMENTED_METHOD_COUNT
    return codes


def allowed(codes):
    return {method for method, code in codes.items() if code != "PERMISSION_DENIED"}


def signed(key, signing_key=None, age=0, lifetime=3600):
    """A token such as a client makes from a key file."""
    signer = crypt.RSASigner.from_string((signing_key or key)["private_key"], key["private_key_id"])
    issued = int(time.time()) - age
    claims = {"iss": key["client_email"], "iat": issued, "exp": issued + lifetime}
    return jwt.encode(signer, claims).decode()


def furnish(site):
    site.add(PRINCIPALS)
    admin = site.client(BigtableTableAdminClient, "root")
    admin.create_table(parent=INSTANCE, table_id="orders", table={"column_families": {"cf": {}}})
    subset = {"row_prefixes": [b"open"], "family_subsets": {"cf": {"qualifier_prefixes": [b""]}}}
    admin.create_authorized_view(
        parent=TABLE, authorized_view_id="open", authorized_view={"subset_view": subset}
    ).result()
    Raw(site.endpoint(site.secret("root")), TABLE).load([b"closed", b"open"])
    site.tablestore("ots-admin").create()
    site.tablestore("ots-admin").create(name="others")


class SecurityChecks:
    def test_a_token_writes_in_one_cluster_and_reads_in_the_other(self, site):
        writer = site.client(BigtableDataClient, "instance-writer", project="acme")
        with writer.get_table("checks", "orders") as table:
            table.mutate_row("by-token", SetCell("cf", "q", "v"))
        admin = site.client(BigtableTableAdminClient, "instance-reader")
        await_replication(SimpleNamespace(tables=admin), TABLE)
        reader = site.client(BigtableDataClient, "instance-reader", -1, project="acme")
        with reader.get_table("checks", "orders") as table:
            assert table.read_row("by-token")[0].value == b"v"

    def test_a_key_file_signs_its_own_tokens(self, site):
        key = service_account.Credentials.from_service_account_info(site.secret("account"))
        with BigtableTableAdminClient(credentials=key, client_options=site.options()) as admin:
            assert admin.get_table(name=TABLE).name == TABLE
        with (
            BigtableDataClient(
                project="acme", credentials=key, client_options=site.options()
            ) as client,
            client.get_table("checks", "orders") as table,
        ):
            assert table.read_row("open")[0].value == b"v"

    def test_the_classic_client_trades_its_key_for_a_token(self, site):
        key = service_account.Credentials.from_service_account_info(site.secret("account"))
        client = bigtable.Client(
            "acme",
            key,
            admin=True,
            client_options=site.options(),
            admin_client_options=site.options(),
        )
        assert [table.name for table in client.instance("checks").list_tables()] == [TABLE]
        expired = service_account.Credentials.from_service_account_info(
            site.secret("expired-account"), scopes=["any"]
        )
        with pytest.raises(auth_exceptions.RefreshError, match="have expired"):
            expired.refresh(Request())

    def test_large_messages_cross_every_kind_of_connection(self, site):
        value = bytes(range(256)) * (3 * MIB // 256)
        table = Raw(site.endpoint(site.secret("root"), -1), TABLE)
        table.mutate(b"large", set_cell(value=value), compression=grpc.Compression.Gzip)
        assert table.values(rows={"row_keys": [b"large"]}) == [value]
        client = site.tablestore("ots-admin", -1)
        client.put("large", ("v", bytearray(value[:MIB])))
        assert client.get("large") == {"v": value[:MIB]}

    def test_no_method_serves_a_stranger(self, site):
        for token in (None, "rowboat_wrong", site.secret("expired")):
            assert set(sweep(site.endpoint(token), TABLE).values()) == {"UNAUTHENTICATED"}

    def test_bad_signed_tokens_are_refused(self, site):
        key, expired = site.secret("account"), site.secret("expired-account")
        assert Raw(site.endpoint(signed(key)), VIEW).keys() == [b"open"]
        for token, cause in (
            (signed(key, signing_key=expired), "not one that this deployment accepts"),
            (signed(key, age=3601), "token has expired"),
            (signed(key, age=-3600), "in the future"),
            (signed(key, lifetime=86400), "an hour at most"),
            (signed(expired), "credentials of expired-account have expired"),
            (key["private_key_id"], "not one that this deployment accepts"),
        ):
            with refused("UNAUTHENTICATED", cause):
                Raw(site.endpoint(token), VIEW).keys()

    def test_each_role_allows_its_methods_and_no_others(self, site):
        def methods_of(name, resource):
            return allowed(sweep(site.endpoint(site.secret(name)), resource))

        for resource in (INSTANCE, TABLE, VIEW):
            assert methods_of("instance-reader", resource) == READS
            assert methods_of("instance-writer", resource) == READS | WRITES
            assert methods_of("monitor", resource) == {"PingAndWarm"}
        for resource in (INSTANCE, f"{TABLE}-2", "projects/acme", ""):
            assert methods_of("table-admin", resource) == {"PingAndWarm"}
        codes = sweep(site.endpoint(site.secret("table-admin")), f"{TABLE}/authorizedViews/none")
        assert set(codes) - allowed(codes) == {"DropRowRange"}  # Nobody drops through a view.

    def test_a_view_gives_no_way_to_its_table(self, site):
        client = site.client(BigtableDataClient, "view-admin", project="acme")
        with client.get_authorized_view("checks", "orders", "open") as view:
            view.mutate_row("open", SetCell("cf", "q", "v"))
            assert [row.row_key for row in view.read_rows(ReadRowsQuery())] == [b"open"]
        endpoint = site.endpoint(site.secret("view-admin"))
        for resource in (INSTANCE, TABLE, f"{VIEW}-2"):
            assert allowed(sweep(endpoint, resource)) == {"PingAndWarm"}
        codes = sweep(endpoint, VIEW)
        assert {method for method in allowed(codes) if codes[method] != "INVALID_ARGUMENT"} == {
            "GetAuthorizedView"
        }
        assert codes["UpdateAuthorizedView"] == codes["DeleteAuthorizedView"] == "PERMISSION_DENIED"
        assert "OK" not in sweep(endpoint, f"{VIEW}/../..").values()
        with refused("PERMISSION_DENIED"):
            Raw(endpoint, VIEW).read(table_name=TABLE)

    def test_an_operation_is_as_private_as_its_resource(self, site):
        name = f"operations/{TABLE}/UpdateTableMetadata"
        mine, theirs = (
            site.client(BigtableTableAdminClient, principal).transport.operations_client
            for principal in ("table-admin", "view-admin")
        )
        assert mine.get_operation(name).done
        with pytest.raises(exceptions.PermissionDenied):
            theirs.get_operation(name)

    @pytest.mark.parametrize("signature", [{}, {"region": "cn-hangzhou"}], ids=["v2", "v4"])
    def test_tablestore_takes_access_keys(self, site, signature):
        site.tablestore("ots-writer", **signature).put("key", ("v", 1))
        assert site.tablestore("ots-reader", -1, **signature).get("key") == {"v": 1}
        for name, changes, cause in (
            ("ots-admin", {"access_key_secret": "wrong"}, "Signature mismatch"),
            (
                "ots-admin",
                {"access_key_id": "rowboat", "access_key_secret": "rowboat"},
                "not exist",
            ),
            ("ots-expired", {}, "have expired"),
        ):
            with ots.refused("OTSAuthFailed", cause):
                site.tablestore(name, changes=changes, **signature).get("key")

    def test_tablestore_keeps_keys_within_their_scope(self, site):
        reader, writer, view = map(site.tablestore, ("ots-reader", "ots-writer", "ots-view"))
        item = [ots.put_item("batch", ("v", 1))]
        batch_read = tablestore.BatchGetRowRequest()
        batch_read.add(tablestore.TableInBatchGetRowItem("others", [ots.key_of(1)], max_version=1))
        for call in (
            lambda: reader.put("key", ("v", 2)),
            lambda: reader.update("key", put=[("v", 2)]),
            lambda: reader.delete("key"),
            lambda: reader.write_batch(things=item),
            lambda: writer.write_batch(things=item, others=item),
            lambda: writer.batch_get_row(batch_read),
            lambda: writer.describe_table("others"),
            lambda: writer.delete_table(ots.TABLE),
            lambda: writer.create(name="more"),
            writer.list_table,
            lambda: view.get("key"),
            site.tablestore("ots-admin", instance="elsewhere").list_table,
        ):
            with ots.refused(NO_RIGHT):
                call()
        with ots.refused(ots.INVALID):
            view.describe_table(f"{ots.TABLE}/authorizedViews/open")
        assert reader.get("batch") is None

    def test_pages_need_credentials_but_probes_do_not(self, site):
        monitor = site.secret("monitor")
        assert site.get("/healthz").status_code == site.get("/readyz").status_code == 200
        assert site.get("/status", monitor).status_code == 200
        assert site.get("/status", auth=("anybody", monitor)).status_code == 200
        assert site.get("/status").headers["WWW-Authenticate"].startswith("Basic")
        for token in (None, "rowboat_wrong", site.secret("expired")):
            assert site.get("/status", token).status_code == 401
        assert site.get("/status", site.secret("instance-writer")).status_code == 403
        foreign = {"Origin": "https://elsewhere.invalid"}
        assert site.get("/status", monitor, headers=foreign).status_code == 403

    def test_operator_commands_need_credentials(self, site):
        assert "leader" in site.run("status", "--token-file", "monitor.secret")
        assert "no bearer token" in site.run("status", code=1)
        assert "have expired" in site.run("status", "--token-file", "expired.secret", code=1)
        assert "lacks" in site.run("status", "--token-file", "table-admin.secret", code=1)

    @pytest.mark.parametrize(
        "command", [("verify",), ("backup", "saved"), ("cluster", "list", "--tables")]
    )
    def test_administration_needs_an_admin_of_the_deployment(self, site, command):
        assert "no bearer token" in site.run(*command, code=1)
        for name in ("monitor", "table-admin"):
            assert "lacks" in site.run(*command, "--token-file", f"{name}.secret", code=1)
        site.run(*command, "--token-file", "root.secret")

    def test_a_removed_principal_is_refused_on_its_open_connection(self, site):
        site.add({"visitor": ("--reader", "deployment")})
        view = Raw(site.endpoint(site.secret("visitor")), VIEW)
        assert view.keys() == [b"open"]
        site.run("principal", "remove", "visitor")
        site.publish()
        site.await_code(site.secret("visitor"), 401)
        with refused("UNAUTHENTICATED"):
            view.keys()

    def test_no_secret_is_logged_or_listed(self, site):
        shown = (
            site.read_logs()
            + site.run("principal", "list")
            + site.run("principal", "list", "--json")
        )
        stored = (site.directory / "credentials.json").read_text()
        assert "reloaded the credentials" in shown and "view-admin" in shown
        for name in PRINCIPALS:
            secret = site.secret(name)
            if isinstance(secret, str):
                assert secret not in shown + stored
            elif "private_key" in secret:
                assert secret["private_key"].splitlines()[2] not in shown + stored
            else:
                assert secret["access_key_secret"] not in shown
