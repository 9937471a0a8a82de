# SPDX-License-Identifier: GPL-2.0-only
"""The ports in Prometheus' text format. Traffic counters are node_exporter's."""

from collections.abc import Callable, Iterator

from .rows import each_port
from .sysfs import Hca, Port

BYTES_PER_MEGABIT = 125_000

PORT_METRICS: list[tuple[str, str, Callable[[Port], int]]] = [
    ("active", "Whether the port is active.", lambda port: port.state == "ACTIVE"),
    ("stale", "Whether the driver's last answer was a failure.", lambda port: port.stale),
    ("rate_bytes_per_second", "The rate of the link; 0 if unknown.",
     lambda port: port.rate * BYTES_PER_MEGABIT),
    ("state_change_timestamp_seconds", "When the port last changed its state.",
     lambda port: port.state_changed),
    ("downs_total", "How often the port has stopped being active.",
     lambda port: port.counters["downs"]),
    ("refreshes_total", "How often the driver was asked about the port.",
     lambda port: port.counters["refreshes"]),
    ("failed_reads_total", "How many of those reads failed.",
     lambda port: port.counters["failed_reads"]),
    ("timer_catches_total", "Changes that came without an event.",
     lambda port: port.counters["timer_catches"]),
]


def header(name: str, text: str) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    return f"# HELP {name} {text}\n# TYPE {name} {kind}"


def quoted(text: str) -> str:
    """sysfs has escaped newlines already."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def labels(hca: Hca, port: Port, **more: str) -> str:
    pairs = {"ibdev": hca.ibdev, "guid": hca.guid, "port": str(port.number)} | more
    return "{" + ",".join(f"{key}={quoted(text)}" for key, text in pairs.items()) + "}"


def metric_lines(hcas: list[Hca]) -> Iterator[str]:
    yield header("ibtl_hcas", "How many HCAs there are.")
    yield f"ibtl_hcas {len(hcas)}"
    if not hcas:
        return

    yield header("ibtl_port_info", "The port's state, link layer and interface; always 1.")
    for hca, port in each_port(hcas):
        yield "ibtl_port_info" + labels(hca, port, state=port.state, link_layer=port.link_layer,
                                        interface=port.interface or "") + " 1"
    for name, text, read in PORT_METRICS:
        yield header(f"ibtl_port_{name}", text)
        for hca, port in each_port(hcas):
            yield f"ibtl_port_{name}{labels(hca, port)} {int(read(port))}"
