"""Instances, their clusters and the administration of their app profiles."""

import pytest
from endpoint import PROJECT, unique
from google.api_core import exceptions
from google.cloud.bigtable import enums
from google.cloud.bigtable_admin_v2 import types
from raw import Raw, increment, refused

ANYWHERE = {"multi_cluster_routing_use_any": {}}


def create_instance(endpoint, name, clusters=("any",), **fields):
    parent, _, instance_id = name.rpartition("/instances/")
    clusters = clusters if isinstance(clusters, dict) else {cluster: {} for cluster in clusters}
    request = {"parent": parent, "instance_id": instance_id, "instance": fields}
    return endpoint.instances.create_instance({**request, "clusters": clusters}).result()


def create_profile(endpoint, instance, profile_id, fields, **options):
    request = {"parent": instance, "app_profile_id": profile_id, "app_profile": fields}
    return endpoint.instances.create_app_profile({**request, **options})


def update_profile(endpoint, name, **fields):
    request = {"app_profile": {"name": name, **fields}, "update_mask": {"paths": list(fields)}}
    return endpoint.instances.update_app_profile(request).result()


def transactions_in(cluster):
    return {"single_cluster_routing": {"cluster_id": cluster, "allow_transactional_writes": True}}


def default_profile(endpoint, instance):
    return endpoint.instances.get_app_profile(name=f"{instance}/appProfiles/default")


def test_the_classic_client_manages_an_instance(node):
    instance = node.classic.instance(unique("classic"), "Before", labels={"team": "a"})
    assert not instance.exists()
    instance.create(clusters=[instance.cluster("any", "zone", serve_nodes=3)]).result()
    instance.display_name, instance.labels = "After", {"stage": "b"}
    instance.update().result()
    [listed] = [other for other in node.classic.list_instances()[0] if other == instance]
    assert (listed.display_name, listed.labels) == ("After", {"stage": "b"})
    assert listed.state == enums.Instance.State.READY
    [cluster], _ = instance.list_clusters()
    assert cluster.serve_nodes == 1
    instance.delete()
    assert not instance.exists()


def test_an_instance_appears_with_its_first_table_and_takes_everything_with_it(node):
    project = f"projects/{unique('project')}"
    names = [f"{project}/instances/{instance_id}" for instance_id in ("i", "i2")]
    tables = [node.create_table(name) for name in names]
    create_profile(node, names[0], "extra", ANYWHERE)

    def listed():
        instances = node.instances.list_instances(parent=project).instances
        profiles = node.instances.list_app_profiles(parent=f"{project}/instances/-")
        clusters = node.instances.list_clusters(parent=f"{project}/instances/-").clusters
        return [instance.name for instance in instances], len(list(profiles)), len(clusters)

    assert listed() == (names, 3, 2)
    node.instances.delete_instance(name=names[0])
    assert listed() == (names[1:], 1, 1)
    assert node.tables.get_table(name=tables[1])
    with pytest.raises(exceptions.NotFound):
        node.tables.get_table(name=tables[0])


def test_a_whole_update_leaves_the_labels(node, instance):
    created = create_instance(node, instance, labels={"ключ": "я" * 63}, type_="DEVELOPMENT")
    updated = node.instances.update_instance({"name": instance, "display_name": "Renamed"})
    assert updated == node.instances.get_instance(name=instance)
    assert (updated.display_name, updated.type_.name) == ("Renamed", "PRODUCTION")
    assert (updated.labels, updated.create_time) == (created.labels, created.create_time)
    with pytest.raises(exceptions.AlreadyExists):
        create_instance(node, instance)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"name": f"projects/{PROJECT}/instances/short"}, exceptions.InvalidArgument),
        ({"name": f"projects/{PROJECT}/instances/Capital"}, exceptions.InvalidArgument),
        ({"labels": {"": ""}}, exceptions.InvalidArgument),
        ({"labels": {"k": "v" * 64}}, exceptions.InvalidArgument),
        ({"labels": {f"k{number}": "" for number in range(65)}}, exceptions.InvalidArgument),
        ({"clusters": []}, exceptions.InvalidArgument),
        ({"clusters": ["one", "two"]}, exceptions.FailedPrecondition),
        (
            {"clusters": {"one": {"encryption_config": {"kms_key_name": "key"}}}},
            exceptions.MethodNotImplemented,
        ),
    ],
)
def test_a_bad_instance_is_refused(node, instance, fields, error):
    with pytest.raises(error):
        create_instance(node, **{"name": instance, **fields})


def test_text_that_clients_could_not_parse_is_not_stored(node, instance):
    create_instance(node, instance)
    request = types.Instance.serialize(types.Instance(name=instance, display_name="??"))
    method = "/google.bigtable.admin.v2.BigtableInstanceAdmin/UpdateInstance"
    with refused("INVALID_ARGUMENT", "UTF-8"):
        node.channel.unary_unary(method)(request.replace(b"??", b"\xff\xfe"))


def test_the_clusters_are_the_deployments(second, instance):
    clusters = second.instances.list_clusters(parent=instance).clusters
    assert [(cluster.name, cluster.serve_nodes, cluster.state.name) for cluster in clusters] == [
        (f"{instance}/clusters/cluster-{number}", 3, "READY") for number in (1, 2)
    ]
    assert second.instances.get_cluster(name=clusters[1].name) == clusters[1]
    with pytest.raises(exceptions.NotFound):
        second.instances.get_cluster(name=f"{instance}/clusters/cluster-3")
    with pytest.raises(exceptions.MethodNotImplemented):
        second.instances.delete_cluster(name=clusters[0].name)


def test_the_default_profile_follows_the_number_of_clusters(node, first, instance):
    unstored = [default_profile(endpoint, instance) for endpoint in (node, first)]
    assert unstored[0].single_cluster_routing.allow_transactional_writes
    assert "multi_cluster_routing_use_any" in unstored[1]
    for endpoint, profile in zip((node, first), unstored):
        assert list(endpoint.instances.list_app_profiles(parent=instance)) == [profile]
        endpoint.create_table(instance)
        assert list(endpoint.instances.list_app_profiles(parent=instance)) == [profile]


def test_an_instance_that_asks_for_one_cluster_gets_transactions_there(first, instance):
    create_instance(first, instance, ["cluster-2"])
    assert default_profile(first, instance).single_cluster_routing.cluster_id == "cluster-2"
    assert Raw(first, first.create_table(instance)).modify(b"row", increment(1))


def test_the_default_profile_can_be_changed_but_not_created_or_deleted(first, instance):
    name = f"{instance}/appProfiles/default"
    with pytest.raises(exceptions.AlreadyExists):
        create_profile(first, instance, "default", ANYWHERE)
    updated = update_profile(first, name, **transactions_in("cluster-2"))
    first.create_table(instance)
    with pytest.raises(exceptions.FailedPrecondition):
        first.instances.delete_app_profile({"name": name, "ignore_warnings": True})
    assert default_profile(first, instance) == updated


def test_a_profile_update_changes_what_its_mask_names(first, instance):
    created = create_profile(first, instance, "p", {"description": "text", **ANYWHERE})
    name = created.name
    assert created.standard_isolation.priority.name == "PRIORITY_HIGH"
    update_profile(first, name, priority="PRIORITY_LOW")
    update_profile(first, name, **transactions_in("cluster-1"))
    assert first.instances.get_app_profile(name=name) == types.AppProfile(
        name=name,
        description="text",
        standard_isolation={"priority": "PRIORITY_LOW"},
        **transactions_in("cluster-1"),
    )
    with pytest.raises(exceptions.InvalidArgument, match="update_mask"):
        update_profile(first, name)
    first.instances.delete_app_profile({"name": name, "ignore_warnings": True})
    with pytest.raises(exceptions.NotFound):
        first.instances.get_app_profile(name=name)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "routing policy"),
        (transactions_in("elsewhere"), "no cluster 'elsewhere'"),
        ({"multi_cluster_routing_use_any": {"cluster_ids": ["cluster-1", "x"]}}, "no cluster 'x'"),
        ({"data_boost_isolation_read_only": {}, **ANYWHERE}, "Data Boost"),
        ({"data_boost_isolation_read_only": {}, **transactions_in("cluster-1")}, "Data Boost"),
    ],
)
def test_a_bad_profile_is_refused(first, instance, fields, cause):
    with pytest.raises(exceptions.InvalidArgument, match=cause):
        create_profile(first, instance, "p", fields)


def test_transactions_in_two_clusters_need_the_warning_ignored(first, instance):
    create_profile(first, instance, "one", transactions_in("cluster-1"))
    create_profile(first, instance, "same", transactions_in("cluster-1"))
    with pytest.raises(exceptions.FailedPrecondition, match="ignore_warnings"):
        create_profile(first, instance, "two", transactions_in("cluster-2"))
    create_profile(first, instance, "two", transactions_in("cluster-2"), ignore_warnings=True)
    profiles = first.instances.list_app_profiles({"parent": instance, "page_size": 3})
    assert [item.name.split("/")[-1] for item in profiles] == ["default", "one", "same", "two"]
