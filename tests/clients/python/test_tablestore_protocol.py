"""Signatures, checksums and the other checks on a Tablestore request."""

import base64
import hashlib
import hmac
import http.client
import zlib
from datetime import UTC, datetime, timedelta

import pytest
from ots import IGNORE, INVALID, TABLE, refused, row_of
from tablestore.protobuf import table_store_pb2 as messages

AUTH_FAILED = "OTSAuthFailed"


def encode(digest):
    return base64.b64encode(digest).decode()


def date(minutes=0):
    return f"{datetime.now(UTC) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%S}.000Z"


class Sender:
    """Sends increments by hand, so that any part of one can be wrong."""

    def __init__(self, client, address):
        self.client = client
        self.address = address
        row = row_of("a", {"increment": [("n", 1)]})
        request = client.protocol.encoder.encode_request(
            "UpdateRow", TABLE, row, IGNORE, None, None
        )
        self.body = request.SerializeToString()

    def send(self, body=None, path="/UpdateRow", signed=None, unsigned=None):
        """Header names lack their prefix; None removes one. Returns the status, code and text."""
        body = self.body if body is None else body
        headers = {
            "accesskeyid": "rowboat",
            "apiversion": "2015-12-31",
            "contentmd5": encode(hashlib.md5(body).digest()),
            "date": date(),
            "instancename": self.client.instance,
        } | (signed or {})
        lines = (f"x-ots-{name}:{value}\n" for name, value in sorted(headers.items()) if value)
        text = f"/{path.rpartition('/')[2]}\nPOST\n\n{''.join(lines)}"
        headers["signature"] = encode(hmac.digest(b"rowboat", text.encode(), "sha1"))
        headers |= unsigned or {}
        return self._post(path, body, {f"X-Ots-{n}": v for n, v in headers.items() if v})

    def _post(self, path, body, headers):
        connection = http.client.HTTPConnection(self.address, timeout=60)
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        if response.status == 200:
            return 200, "", ""
        error = messages.Error.FromString(content)
        return response.status, error.code, error.message


@pytest.fixture
def sender(ots, server):
    ots.create()
    return Sender(ots, server.http)


def test_both_signature_versions_are_accepted(ots, server, connect_ots):
    ots.create()
    version_4 = connect_ots(server.http, ots.instance, region="anywhere")
    assert [ots.count_up("a"), version_4.count_up("a")] == [1, 2]


@pytest.mark.parametrize("region", [None, "anywhere"])
@pytest.mark.parametrize(
    ("keys", "message"),
    [({"secret": "guess"}, "Signature mismatch."), ({"key_id": "x"}, "AccessKeyID does not exist")],
)
def test_wrong_keys_are_refused(ots, server, connect_ots, region, keys, message):
    with refused(AUTH_FAILED, message):
        connect_ots(server.http, ots.instance, region=region, **keys).create()
    assert ots.list_table() == ()


def test_what_sdks_vary_is_accepted(sender):
    compression = {"request-compress-type": "deflate", "request-compress-size": len(sender.body)}
    answers = [
        sender.send(path="//UpdateRow"),
        sender.send(signed={"date": date(-14), "sdk-traceid": "any"}),
        sender.send(zlib.compress(sender.body), signed=compression),
    ]
    assert answers == [(200, "", "")] * 3
    assert sender.client.get("a") == {"n": 3}


def test_a_damaged_request_changes_nothing(sender):
    def compressed(size):
        headers = {"request-compress-type": "deflate", "request-compress-size": size}
        return {"body": zlib.compress(sender.body), "signed": headers}

    wrong_cell = sender.body.replace(b"\x01\0\0\0n", b"\x01\0\0\0m")
    for damage, status, code, message in [
        ({"unsigned": {"signature": "AAAA"}}, 403, AUTH_FAILED, "Signature mismatch."),
        ({"unsigned": {"instancename": "other"}}, 403, AUTH_FAILED, "Signature mismatch."),
        ({"unsigned": {"added": "1"}}, 403, AUTH_FAILED, "Signature mismatch."),
        ({"unsigned": {"signature": None}}, 400, INVALID, "Missing header: x-ots-signature."),
        ({"signed": {"contentmd5": None}}, 400, INVALID, "Missing header: x-ots-contentmd5."),
        ({"signed": {"contentmd5": "AAAA"}}, 403, AUTH_FAILED, "Mismatch between MD5"),
        ({"signed": {"date": date(16)}}, 403, AUTH_FAILED, "Mismatch between system time"),
        ({"signed": {"date": date(-16)}}, 403, AUTH_FAILED, "Mismatch between system time"),
        ({"signed": {"date": "today"}}, 400, INVALID, "Invalid date format: today."),
        ({"signed": {"instancename": "a/b"}}, 403, AUTH_FAILED, "The instance is not found."),
        ({"path": "/Search"}, 400, INVALID, "Unsupported operation: Search."),
        ({"body": sender.body[:-1]}, 400, INVALID, "Parse PBMessage from RawString failed."),
        ({"body": wrong_cell}, 400, INVALID, "Checksum mismatch in cell 'm'."),
        ({"body": bytes(6 << 20)}, 413, "OTSRequestBodyTooLarge", "POST data is too large"),
        (compressed(len(sender.body) - 1), 400, INVALID, "stated size"),
        (compressed(1 << 40), 400, INVALID, "too large"),
    ]:
        answer = sender.send(**damage)
        assert answer[:2] == (status, code) and message in answer[2], (message, answer)
    assert sender.client.get("a") is None


def test_other_features_say_that_they_are_not_supported(ots):
    ots.create()
    for call in (
        lambda: ots.list_search_index(TABLE),
        lambda: ots.exe_sql_query("select 1"),
        lambda: ots.start_local_transaction(TABLE, [("id", "a")]),
        lambda: ots.get("a", transaction_id="1"),
    ):
        with refused(INVALID, "not supported"):
            call()
