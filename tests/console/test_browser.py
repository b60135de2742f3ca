"""The console in headless Chromium. Screenshots go to $SCREENSHOTS."""

import contextlib
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from clusters import create_profile, pin
from endpoint import Endpoint
from ots import Client
from playwright.sync_api import expect, sync_playwright
from raw import SERVER_TIME, Raw, add, aggregate_family, int64, set_cell
from secured import TABLE
from security_checks import furnish
from servers import PATIENCE_SECONDS, Deployment, Server, running
from test_security import running_site

INSTANCE = "projects/acme/instances/shop"
ORDERS = f"{INSTANCE}/tables/orders"
MARKUP = '<img src=x onerror="alert(1)">'
MOST_WRITES = 1_000_000
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]

expect.set_options(timeout=1000 * PATIENCE_SECONDS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@contextlib.contextmanager
def visiting(browser, url, **options):
    """Fails if a script throws, breaks the policy, opens a dialog or asks another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert faults == []


def photograph(page, name):
    page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}.png"), full_page=True)


def create_orders(endpoint):
    age, versions = {"max_age": {"seconds": 30 * 86400}}, {"max_num_versions": 3}
    families = {
        "cf": {"gc_rule": {"union": {"rules": [age, versions]}}},
        "totals": aggregate_family("sum"),
    }
    table = {"column_families": families}
    endpoint.tables.create_table(parent=INSTANCE, table_id="orders", table=table)
    return Raw(endpoint, ORDERS)


@contextlib.contextmanager
def under_load(addresses):
    """Keeps writing through each node."""
    stop = threading.Event()

    def write(address):
        with contextlib.closing(Endpoint(address)) as endpoint:
            orders = Raw(endpoint, ORDERS)
            for number in range(MOST_WRITES):
                orders.mutate(b"order#%d" % (number % 1000), set_cell(timestamp=SERVER_TIME))
                if stop.is_set():
                    return

    with ThreadPoolExecutor(len(addresses)) as pool:
        writers = pool.map(write, addresses)
        try:
            yield
        finally:
            stop.set()
        list(writers)


def test_the_overview_follows_an_outage(browser, tmp_path):
    with running(Deployment, tmp_path, clusters=2, nodes=3) as deployment:
        home, west = deployment.nodes[0], deployment.address("cluster-2")
        with contextlib.closing(Endpoint(home["grpc"])) as endpoint:
            create_orders(endpoint)
        with visiting(browser, f"http://{home['http']}/") as page, under_load([home["grpc"]]):
            health, problems = page.locator("#health"), page.locator("#problems")
            with under_load([west]):
                long_line = re.compile(r"(\S+ ){28}")
                expect(page.locator("#throughput polyline").first).to_have_attribute(
                    "points", long_line
                )
                expect(page.locator("#throughput b").first).to_have_text(re.compile("^[1-9]"))
                expect(page.locator("#latency b").first).to_have_text(re.compile("[µm]s$"))
                expect(page.locator("#map .node.leader")).to_have_count(2)
                expect(health).to_have_text("Healthy")
                photograph(page, "healthy")
            leader = deployment.leader("cluster-2")
            with deployment.without([leader]):
                expect(problems).to_have_text(f"{leader['name']} is unreachable")
                expect(page.locator("#map .node.unreachable")).to_contain_text(leader["name"])
                page.emulate_media(color_scheme="dark")
                photograph(page, "node-down")
                page.emulate_media(color_scheme="light")
            with deployment.outage("cluster-2"):
                expect(problems).to_contain_text("cluster-2 has no leader")
                expect(problems).to_contain_text("behind cluster-1")
                expect(page.locator("#map .link.late")).to_have_count(1)
                photograph(page, "cluster-down")
            expect(health).to_have_text("Healthy")
            page.set_viewport_size({"width": 400, "height": 800})
            assert page.evaluate("() => document.documentElement.scrollWidth") == 400
            photograph(page, "narrow")


@pytest.mark.parametrize(("clusters", "nodes"), [(1, 5), (3, 1), (5, 1)])
def test_the_map_draws_other_shapes(browser, tmp_path, clusters, nodes):
    with (
        running(Deployment, tmp_path, clusters=clusters, nodes=nodes) as deployment,
        visiting(browser, f"http://{deployment.nodes[0]['http']}/") as page,
    ):
        expect(page.locator("#map .node")).to_have_count(clusters * nodes)
        expect(page.locator("#map .link.timely")).to_have_count(clusters * (clusters - 1))
        photograph(page, f"map-{clusters}x{nodes}")


def test_the_page_outlives_its_node(browser, tmp_path):
    with running(Server, tmp_path) as server, visiting(browser, f"http://{server.http}/") as page:
        expect(page.locator("#health")).to_have_text("Healthy")
        server.stop()
        expect(page.locator("#health")).to_have_text("Disconnected")
        photograph(page, "disconnected")
        server.start()
        expect(page.locator("#health")).to_have_text("Healthy")


def test_the_overview_outlives_a_proxy_error(browser, tmp_path):
    with running(Server, tmp_path) as server, visiting(browser, f"http://{server.http}/") as page:
        page.route("**/console/status", lambda route: route.fulfill(status=502))
        expect(page.locator("#overview-notice")).to_have_text("The answer was HTTP 502.")
        page.unroute_all(behavior="wait")
        expect(page.locator("#health")).to_have_text("Healthy")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The address of a console with some data."""
    with (
        running(Server, tmp_path_factory.mktemp("shop")) as server,
        contextlib.closing(Endpoint(server.address)) as endpoint,
        contextlib.closing(Client(server.http, "gallery")) as gallery,
    ):
        orders = create_orders(endpoint)
        pin(endpoint, INSTANCE, "cluster-1")
        anywhere = {"multi_cluster_routing_use_any": {}}
        create_profile(endpoint, INSTANCE, "batch", description=MARKUP, **anywhere)
        orders.mutate(MARKUP.encode(), set_cell(MARKUP.encode(), MARKUP.encode(), SERVER_TIME))
        orders.mutate(
            "Zoë\u202e\\\n".encode() + b"\xff", set_cell(b"long", b"word " * 99, 9 * 10**18)
        )
        orders.load(
            [b"order#%03d" % number for number in range(30)],
            *(
                set_cell(b"item", b"Oak oar", SERVER_TIME),
                set_cell(b"views", int64(7), SERVER_TIME),
            ),
            add("totals", 4200, b"cents"),
        )
        gallery.create(key=[("user", "STRING"), ("album", "INTEGER")])
        gallery.put([("user", "ada"), ("album", -1)], ("n", 2**63 - 1), ("ok", True), ("x", 0.5))
        yield f"http://{server.http}/"


def test_tables_lead_to_rows_that_stay_text(browser, shop):
    with visiting(browser, shop) as page:
        page.get_by_role("link", name="Tables").click()
        instances = page.locator("#instances")
        expect(instances).to_contain_text("drops older than 30 d or beyond 3 versions")
        expect(instances).to_contain_text("Single cluster: cluster-1")
        expect(instances).to_contain_text(MARKUP)
        photograph(page, "tables")
        page.get_by_role("link", name="orders").click()
        first = page.locator("#found tbody").first.locator(".code")
        expect(first).to_have_text([MARKUP, f"cf:{MARKUP}", MARKUP])
        keys = page.locator("#found tbody th")
        expect(keys.nth(1)).to_have_text(r"Zoë\xe2\x80\xae\x5c\x0a\xff")
        expect(page.locator("main img")).to_have_count(0)
        photograph(page, "rows")

        page.get_by_role("link", name="Next page").click()
        expect(keys).to_have_text([f"order#{number:03}" for number in range(23, 30)])
        expect(page.locator("#next")).to_be_hidden()
        page.go_back()
        expect(keys).to_have_count(25)
        page.get_by_label("Key prefix").fill(keys.nth(1).text_content())
        page.get_by_role("button", name="Show").click()
        expect(keys).to_have_count(1)
        page.get_by_label("Key prefix").fill("nothing")
        page.keyboard.press("Enter")
        expect(page.locator("#rows-notice")).to_have_text("No rows match.")


def test_tablestore_rows_show_their_types(browser, shop):
    with visiting(browser, shop) as page:
        page.get_by_role("link", name="Rows").click()
        page.locator("select").select_option(label="things")
        expect(page.locator("#found tbody th div")).to_have_text(["user ada", "album -1"])
        expect(page.locator("#found .value")).to_have_text([str(2**63 - 1), "true", "0.5"])
        photograph(page, "typed-rows")


def test_a_late_failure_leaves_a_later_search_alone(browser, shop):
    with visiting(browser, shop) as page:
        held, is_late = [], re.compile("rows.table=late")
        page.route(is_late, lambda route: held.append(route))
        with page.expect_request(is_late):
            page.goto(f"{shop}#rows?table=late")
        page.goto(f"{shop}#rows?table={ORDERS}")
        expect(page.locator("#found")).to_be_visible()
        with page.expect_request_finished(lambda sent: is_late.search(sent.url)):
            held[0].continue_()
        with page.expect_request_finished(lambda sent: sent.url.endswith("/status")):
            pass  # The page has had its turn by the next poll.
        assert page.locator("#rows-notice").is_hidden()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("secured"), ["east-1"]) as site:
        furnish(site)
        yield site


def signed_in(browser, site, principal):
    login = {"username": "anybody", "password": site.secret(principal)}
    url = f"https://{site.nodes[0]['http']}/"
    # The browser does not know the test's own authority.
    return visiting(browser, url, http_credentials=login, ignore_https_errors=True)


def test_a_reader_signs_in_and_sees_only_its_tables(browser, site):
    with signed_in(browser, site, "instance-reader") as page:
        expect(page.locator("#overview-notice")).to_contain_text("lacks the monitor role")
        page.get_by_role("link", name="Rows").click()
        expect(page.locator("#found tbody th")).to_have_text(["closed", "open"])
        expect(page.locator("option")).to_have_attribute("value", TABLE)


def test_a_role_on_a_view_is_told_why_it_sees_nothing(browser, site):
    with signed_in(browser, site, "view-admin") as page:
        for view in ("tables", "rows"):
            page.get_by_role("link", name=view).click()
            expect(page.locator(f"#{view}-notice")).to_contain_text("role on an authorized view")
        expect(page.locator("#found")).to_be_hidden()
