"""What the lists of features are made of."""

from collections.abc import Callable
from dataclasses import dataclass

from endpoint import Endpoint, instance_name
from raw import Raw, aggregate_family
from servers import Server

INSTANCE = instance_name("bench")
FAMILIES = {"cf": {}, "sum": aggregate_family("sum"), "hll": aggregate_family("hllpp_unique_count")}
REPEATS = 500  # Of a call that is too quick to time alone.


class Table(Raw):
    """An empty table, and the node that has it."""

    def __init__(self, server: Server, node: Endpoint) -> None:
        super().__init__(node, node.create_table(INSTANCE, FAMILIES), reverse_scans=True)
        self.server = server
        self.node = node


Action = Callable[[Table], object]  # Returns an answer, which should be the same on any server.
Preparation = Callable[[Table, int], Action]  # Fills the table, and returns what to time.


@dataclass(frozen=True)
class Feature:
    name: str
    size: int  # Of the larger input.
    prepare: Preparation
    growth: int = 10  # 1 if only the data grows, and not what is asked of it.


def names(count: int) -> list[bytes]:
    return [b"%08d" % index for index in range(count)]


def unprepared(job: Callable[[Table, int], object]) -> Preparation:
    return lambda _, size: lambda table: job(table, size)


def repeated(call: Action) -> Preparation:
    return unprepared(lambda table, size: [call(table) for _ in range(size)])
