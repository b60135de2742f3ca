"""The features of Bigtable's administration, of authorized views, and of gRPC's health service."""

from endpoint import instance_name, unique
from feature import (
    INSTANCE,
    REPEATS,
    Action,
    Feature,
    Preparation,
    Table,
    names,
    repeated,
    unprepared,
)
from features_data import columns, increment_hot_cell, scan, write_row
from raw import Raw, set_cell

CROWDED = instance_name("crowded")
FAMILY_CHANGES: list[dict] = [
    {"create": {}},
    {"update": {"gc_rule": {"max_num_versions": 1}}},
    {"drop": True},
]
PROJECT = INSTANCE.partition("/instances/")[0]


def masked(kind: str, name: str, **changes: object) -> dict:
    """A request to change some fields of a resource."""
    return {kind: {"name": name, **changes}, "update_mask": {"paths": list(changes)}}


def manage_tables(table: Table, count: int) -> None:
    node = table.node
    for _ in range(count):
        Raw(node, node.create_table(CROWDED)).mutate(b"row", set_cell())
    for listed in list(node.tables.list_tables({"parent": CROWDED, "page_size": 10})):
        node.tables.delete_table(name=listed.name)


def among_tables(call: Action) -> Preparation:
    def prepare(table: Table, size: int) -> Action:
        for _ in range(size):
            table.node.create_table(CROWDED)
        return repeated(call)(table, REPEATS)

    return prepare


def get_table(table: Table) -> int:
    return len(table.node.tables.get_table(name=table.name).column_families)


def update_table(table: Table) -> None:
    table.node.tables.update_table(masked("table", table.name, deletion_protection=True))


def manage_families(table: Table, count: int) -> None:
    for change in FAMILY_CHANGES:
        for name in names(count):
            modifications = [{"id": name.decode(), **change}]
            table.node.tables.modify_column_families(name=table.name, modifications=modifications)


def check_consistency(table: Table) -> None:
    tables = table.node.tables
    token = tables.generate_consistency_token(name=table.name).consistency_token
    tables.check_consistency(name=table.name, consistency_token=token)


def create_view(table: Table, row_prefixes: list[bytes], **columns: list[bytes]) -> Raw:
    subset = {"row_prefixes": row_prefixes, "family_subsets": {"cf": columns}}
    operation = table.node.tables.create_authorized_view(
        parent=table.name,
        authorized_view_id=unique("view"),
        authorized_view={"subset_view": subset},
    )
    return Raw(table.node, operation.result().name)


def manage_views(table: Table, count: int) -> None:
    tables = table.node.tables
    for prefix in names(count):
        create_view(table, [prefix], qualifiers=[b"q"])
    for view in list(tables.list_authorized_views(parent=table.name)):
        tables.get_authorized_view(name=view.name)
        tables.update_authorized_view(
            masked("authorized_view", view.name, deletion_protection=False)
        )
        tables.delete_authorized_view(name=view.name)


def use_view_of_rows(table: Table, size: int) -> Action:
    view = create_view(table, names(size), qualifier_prefixes=[b""])
    return lambda _: (view.load(names(size)), scan(view))


def use_view_of_columns(table: Table, size: int) -> Action:
    view = create_view(table, [b""], qualifiers=names(size))
    return lambda _: write_row(view, columns(size))


def manage_instances(table: Table, count: int) -> None:
    instances = table.node.instances
    for _ in range(count):
        creation = instances.create_instance(
            parent=PROJECT,
            instance_id=unique("instance"),
            instance={"display_name": "Created"},
            clusters={"cluster": {}},
        )
        instances.transport.operations_client.get_operation(creation.operation.name)
    for instance in instances.list_instances(parent=PROJECT).instances:
        instances.get_instance(name=instance.name)
        instances.update_instance({"name": instance.name, "display_name": "Updated"})
        instances.partial_update_instance(masked("instance", instance.name, display_name="Again"))
        instances.delete_instance(name=instance.name)


def read_clusters(table: Table) -> None:
    for cluster in table.node.instances.list_clusters(parent=INSTANCE).clusters:
        table.node.instances.get_cluster(name=cluster.name)


def manage_profiles(table: Table, count: int) -> None:
    instances = table.node.instances
    routing: dict = {"multi_cluster_routing_use_any": {}}
    created = [
        instances.create_app_profile(
            parent=INSTANCE, app_profile_id=unique("profile"), app_profile=routing
        )
        for _ in range(count)
    ]
    list(instances.list_app_profiles(parent=INSTANCE))
    for profile in created:
        instances.get_app_profile(name=profile.name)
        instances.update_app_profile(masked("app_profile", profile.name, description="Updated"))
        instances.delete_app_profile({"name": profile.name, "ignore_warnings": True})


def check_health(table: Table) -> None:
    table.node.channel.unary_unary("/grpc.health.v1.Health/Check")(b"")
    watch = table.node.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
    next(watch)
    watch.cancel()


ADMIN_FEATURES = [
    Feature("tables: create, list and delete", 1000, unprepared(manage_tables)),
    Feature("tables: write to one of many", 1000, among_tables(increment_hot_cell), growth=1),
    Feature("tables: get one of many", 1000, among_tables(get_table), growth=1),
    Feature("tables: update one of many", 1000, among_tables(update_table), growth=1),
    Feature("families: create, update and drop", 90, unprepared(manage_families)),
    Feature("consistency tokens", 1000, repeated(check_consistency)),
    Feature("views: each call", 1000, unprepared(manage_views)),
    Feature("view: row prefixes", 40_000, use_view_of_rows),
    Feature("view: qualifiers", 40_000, use_view_of_columns),
    Feature("instances: each call", 500, unprepared(manage_instances)),
    Feature("clusters: list and get", 1000, repeated(read_clusters)),
    Feature("app profiles: each call", 500, unprepared(manage_profiles)),
    Feature("health: check and watch", 1000, repeated(check_health)),
]
