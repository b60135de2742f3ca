"""Steps that tests of several clusters share."""

from servers import wait_until


def create_profile(endpoint, instance, profile_id, **fields):
    request = {"parent": instance, "app_profile_id": profile_id, "app_profile": fields}
    endpoint.instances.create_app_profile({**request, "ignore_warnings": True})
    return profile_id


def pin(endpoint, instance, cluster):
    """Creates a profile that sends everything, transactions too, to one cluster."""
    routing = {"cluster_id": cluster, "allow_transactional_writes": True}
    return create_profile(endpoint, instance, f"only-{cluster}", single_cluster_routing=routing)


def await_replication(endpoint, table_name):
    token = endpoint.tables.generate_consistency_token(name=table_name).consistency_token
    request = {"name": table_name, "consistency_token": token}
    wait_until(lambda: endpoint.tables.check_consistency(request).consistent, "the token holds")
