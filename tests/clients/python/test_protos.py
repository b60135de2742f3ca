"""Rowboat's own .proto files must agree, on the wire, with the official descriptors."""

import importlib
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

PROTO_DIRECTORY = Path(__file__).parents[3] / "proto"
OFFICIAL_MODULES = [
    "google.cloud.bigtable_v2",
    "google.cloud.bigtable_admin_v2",
    "google.longrunning.operations_pb2",
    "google.protobuf.wrappers_pb2",
    "google.rpc.error_details_pb2",
]
# Messages that Rowboat refuses unread, and so declares as bytes.
OPAQUE = {f"google.bigtable.v2.Value.{kind}_value" for kind in ("array", "date", "timestamp")}
Field = descriptor_pb2.FieldDescriptorProto


@pytest.fixture
def files(tmp_path):
    """The descriptors of Rowboat's files in Google's packages."""
    output = tmp_path / "descriptors"
    sources = sorted(path.name for path in PROTO_DIRECTORY.glob("*.proto"))
    subprocess.run(["protoc", f"-o{output}", *sources], cwd=PROTO_DIRECTORY, check=True)
    parsed = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes())
    return [file for file in parsed.file if file.package.startswith("google.")]


def fact_of_field(scope, field):
    # The Python package puts "_" after a name that is a Python builtin.
    name = f"{scope}.{field.name.rstrip('_')}"
    is_bytes = field.type in (Field.TYPE_BYTES, Field.TYPE_STRING) or name in OPAQUE
    kind = "bytes" if is_bytes else (field.type, field.type_name.lstrip("."))
    return name, (field.number, kind, field.label == Field.LABEL_REPEATED)


def facts_of_enum(scope, enum):
    return {(f"{scope}.{enum.name}.{value.name}", value.number) for value in enum.value}


def facts_of_message(scope, message):
    name = f"{scope}.{message.name}"
    facts = {fact_of_field(name, field) for field in message.field}
    return facts.union(
        [(name, "message")],
        *(facts_of_message(name, nested) for nested in message.nested_type),
        *(facts_of_enum(name, enum) for enum in message.enum_type),
    )


def facts_of_file(file):
    return set().union(
        *(facts_of_message(file.package, message) for message in file.message_type),
        *(facts_of_enum(file.package, enum) for enum in file.enum_type),
    )


def disagreements(files):
    for module in OFFICIAL_MODULES:
        importlib.import_module(module)
    pool = descriptor_pool.Default()
    names = [f"{file.package}.{item.name}" for file in files for item in file.message_type]
    names += [f"{file.package}.{item.name}" for file in files for item in file.enum_type]
    official = set()
    for file in {pool.FindFileContainingSymbol(name) for name in names}:
        official |= facts_of_file(descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb))
    return sorted(name for file in files for name, _ in facts_of_file(file) - official)


def test_every_field_and_enum_value_is_the_official_one(files):
    assert disagreements(files) == []


@pytest.mark.parametrize(
    "fault", [{"number": 99}, {"type": Field.TYPE_SINT64}, {"label": Field.LABEL_REPEATED}]
)
def test_a_planted_fault_is_found(files, fault):
    [request] = [m for file in files for m in file.message_type if m.name == "ReadRowsRequest"]
    [field] = [field for field in request.field if field.name == "rows_limit"]
    field.MergeFrom(Field(**fault))
    assert disagreements(files) == ["google.bigtable.v2.ReadRowsRequest.rows_limit"]
