"""Starts the programs that need Java: Cassandra, and the YCSB client in ycsb/."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from loads import Tally, output_of
from servers import LOOPBACK, BenchmarkError, Launcher, Server, accepts_connections, running

SOURCES = Path(__file__).resolve().parent

# The JDK's own packages that Cassandra reaches into.
OPENED_PACKAGES = {
    "java.base": "java.io java.lang java.lang.module java.lang.ref java.lang.reflect java.math "
    "java.net java.nio java.util java.util.concurrent java.util.concurrent.atomic sun.nio.ch "
    "jdk.internal.loader jdk.internal.math jdk.internal.misc jdk.internal.module jdk.internal.ref "
    "jdk.internal.reflect jdk.internal.util",
    "java.rmi": "sun.rmi.registry sun.rmi.server",
    "java.sql": "java.sql",
    "jdk.management": "com.sun.management.internal",
}

# The collector is set as in Apache's release.
CASSANDRA_JVM_OPTIONS = [
    "-Xms4g",
    "-Xmx4g",
    "-XX:+UseG1GC",
    "-XX:G1HeapRegionSize=16m",
    "-XX:MaxGCPauseMillis=300",
    "-XX:MaxTenuringThreshold=1",
    "-XX:InitiatingHeapOccupancyPercent=70",
    "-XX:+PerfDisableSharedMem",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dcassandra-foreground=yes",
    "-Dcassandra.skip_wait_for_gossip_to_settle=0",
]

CASSANDRA_SETTINGS = {
    "commitlog_sync": "batch",  # A write is synced before it is answered.
    "concurrent_writes": 64,  # So that every write in flight can share one sync.
    "partitioner": "Murmur3Partitioner",
    "endpoint_snitch": "SimpleSnitch",
    "num_tokens": 1,  # A scan would otherwise be split at each.
    "listen_address": LOOPBACK,
    "rpc_address": LOOPBACK,
    # The faster structures that Cassandra 5 recommends for new clusters.
    "memtable": {"configurations": {"default": {"class_name": "TrieMemtable"}}},
    "memtable_allocation_type": "offheap_objects",
    "sstable": {"selected_format": "bti"},
    "default_compaction": {"class_name": "UnifiedCompactionStrategy", "parameters": {}},
    "storage_compatibility_mode": "NONE",
    # A stall is to show as latency, and not as an error.
    "read_request_timeout": "60s",
    "range_request_timeout": "60s",
    "write_request_timeout": "60s",
}


def find_java() -> Path | None:
    java = shutil.which("java")
    return Path(java) if java and shutil.which("javac") and shutil.which("mvn") else None


def fetch_libraries(launcher: Launcher, project: str) -> str:
    """Has Maven get what the folder's pom.xml names, and returns the class path."""
    listing = launcher.directory / f"{project}.classpath"
    if not listing.exists():
        output_of(
            f"fetching the libraries of bench/{project}",
            *("mvn", "--quiet", "--batch-mode", "--file", SOURCES / project / "pom.xml"),
            *("dependency:build-classpath", "-DincludeScope=runtime"),
            f"-Dmdep.outputFile={listing.resolve()}",
        )
    return listing.read_text()


def start_cassandra(launcher: Launcher, java: Path, node_count: int) -> Server:
    assert node_count == 1
    libraries = fetch_libraries(launcher, "cassandra")
    memory_meter = next(jar for jar in libraries.split(os.pathsep) if "/jamm-" in jar)
    home = launcher.directory.resolve() / "cassandra"
    home.mkdir()
    port = next(launcher.port_blocks)
    seeds = {
        "class_name": "org.apache.cassandra.locator.SimpleSeedProvider",
        "parameters": [{"seeds": f"{LOOPBACK}:{port + 1}"}],
    }
    addresses = {"native_transport_port": port, "storage_port": port + 1, "seed_provider": [seeds]}
    settings = home / "cassandra.yaml"
    settings.write_text(json.dumps(CASSANDRA_SETTINGS | addresses))  # JSON is YAML too.
    pid = launcher.spawn(
        *(java, *CASSANDRA_JVM_OPTIONS, f"-javaagent:{memory_meter}"),
        *(
            f"--add-opens={module}/{package}=ALL-UNNAMED"
            for module, packages in OPENED_PACKAGES.items()
            for package in packages.split()
        ),
        f"-Dcassandra.config={settings.as_uri()}",
        f"-Dcassandra.storagedir={home}",
        f"-Dcassandra.triggers_dir={home}",
        f"-Dlogback.configurationFile={SOURCES / 'cassandra/logback.xml'}",
        *("-cp", libraries, "org.apache.cassandra.service.CassandraDaemon"),
    )
    launcher.wait_until(lambda: accepts_connections(port), "Cassandra")
    return Server("Cassandra", "cassandra", [f"{LOOPBACK}:{port}"], [pid])


def compile_ycsb(launcher: Launcher) -> str:
    """Returns the class path."""
    libraries = fetch_libraries(launcher, "ycsb")
    classes = launcher.directory / "ycsb"
    if not classes.exists():
        sources = SOURCES.glob("ycsb/*.java")
        output_of("compiling bench/ycsb", "javac", "-cp", libraries, "-d", classes, *sources)
    return f"{classes}{os.pathsep}{libraries}"


class Ycsb:
    """A running client, which has the server's official library."""

    def __init__(self, launcher: Launcher, server: Server, rows: int, in_flight: int) -> None:
        self.server = server
        self.log = launcher.directory / f"ycsb-{server.driver}.log"
        command: list[object] = ["java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC"]
        command += ["-cp", compile_ycsb(launcher), "Ycsb"]
        command += [server.driver, *server.endpoints[0].split(":"), rows, in_flight]
        # Google's client must not look for its cloud.
        environment = os.environ | {"NO_GCE_CHECK": "true", "CBT_ENABLE_DIRECTPATH": "false"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = launcher.stack.enter_context(
            running(command, self.log, env=environment, **pipes)
        )
        self.lasting_pids = [self.process.pid]  # Its compilers must not run in the other's turn.

    def run(self, workload: str, seconds: int) -> Tally:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):  # The log has the cause.
            print(workload, seconds, file=self.process.stdin, flush=True)
        if line := self.process.stdout.readline():
            return Tally.parse(line)
        raise BenchmarkError(f"{workload} on {self.server.name}:\n{self.log.read_text()}")
