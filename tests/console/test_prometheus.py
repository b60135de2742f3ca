"""The metrics and the alert rules, as Prometheus's own tool judges them."""

import contextlib
import re
import subprocess
from pathlib import Path

import pytest
from endpoint import Endpoint, instance_name
from ots import Client
from pages import get
from servers import Deployment, running

HERE = Path(__file__).parent
RULES = HERE / "../../packaging/alerts.yml"
MANUAL = HERE / "../../docs/monitoring.md"
METRIC_NAME = re.compile(r"rowboat_\w+?(?=(?:_bucket|_sum|_count)?\b)")


def promtool(*arguments, text=None):
    command = ["promtool", *arguments]
    return subprocess.run(command, input=text, text=True, check=False).returncode == 0


@pytest.fixture(scope="module")
def exposition(tmp_path_factory):
    """A leader's, after calls of both protocols."""
    with running(Deployment, tmp_path_factory.mktemp("dev"), clusters=2, nodes=3) as deployment:
        leader = deployment.leader("cluster-1")
        with contextlib.closing(Endpoint(leader["grpc"])) as endpoint:
            endpoint.create_table(instance_name("shop"))
        with contextlib.closing(Client(leader["http"], "shop")) as client:
            client.create()
        return get(leader["http"], "/metrics").text


def test_the_metrics_are_well_formed(exposition):
    assert promtool("check", "metrics", text=exposition)
    assert not promtool("check", "metrics", text=exposition.replace("requests_total", "requests"))


def test_the_rules_fire_when_they_should():
    assert promtool("check", "rules", RULES)
    assert promtool("test", "rules", HERE / "alerts_test.yml")


def test_the_rules_and_the_manual_name_real_metrics(exposition):
    served = set(METRIC_NAME.findall(exposition))
    assert set(METRIC_NAME.findall(RULES.read_text())) <= served
    assert set(METRIC_NAME.findall(MANUAL.read_text())) == served


def test_every_alert_is_tested_and_explained():
    alerts = [
        set(re.findall(r"Rowboat[A-Z]\w+", path.read_text()))
        for path in (RULES, HERE / "alerts_test.yml", MANUAL)
    ]
    assert alerts[0] == alerts[1] == alerts[2]
