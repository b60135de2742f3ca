"""RateLimitInfo, by which a bulk loader finds its pace."""

import pytest
from clusters import pin
from raw import DELETE_ROW, Raw, set_cell


def rate_limit(raw, mutation):
    [response] = raw.call("MutateRows", entries=[{"row_key": b"key", "mutations": [mutation]}])
    return response.rate_limit_info if response.HasField("rate_limit_info") else None


@pytest.mark.parametrize("flag", ["mutate_rows_rate_limit", "mutate_rows_rate_limit2"])
def test_w17_an_idle_node_asks_for_more(own_server, connect, instance, flag):
    node = connect(own_server.address)
    raw = Raw(node, node.create_table(instance), **{flag: True})
    for mutation in (set_cell(), DELETE_ROW):
        info = rate_limit(raw, mutation)
        assert info.period.seconds >= 1
        assert info.factor == pytest.approx(1.3)


def test_w17_flow_control_is_opt_in(node, table_name):
    assert rate_limit(Raw(node, table_name), set_cell()) is None


def test_w17_flow_control_needs_a_single_cluster_profile(first, instance):
    name = first.create_table(instance)
    for profile, expected in [("", False), (pin(first, instance, "cluster-1"), True)]:
        raw = Raw(first, name, profile, mutate_rows_rate_limit2=True)
        assert (rate_limit(raw, set_cell()) is not None) == expected


def test_w17_a_flood_is_told_to_slow_and_nothing_is_refused(own_server, connect, instance):
    node = connect(own_server.address)
    raw = Raw(node, node.create_table(instance), mutate_rows_rate_limit2=True)
    mutations = [set_cell(value=b"x" * 20_000)]

    def send(batch):
        entries = [
            {"row_key": b"%d/%d" % (row, batch), "mutations": mutations} for row in range(100)
        ]
        return raw.call("MutateRows", entries=entries)

    calls = [send(batch) for batch in range(100)]
    responses = [response for call in calls for response in call]
    assert {entry.status.code for response in responses for entry in response.entries} == {0}
    assert 0.69 < min(response.rate_limit_info.factor for response in responses) < 1
