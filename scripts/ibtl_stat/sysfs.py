# SPDX-License-Identifier: GPL-2.0-only
"""Reads /sys/class/ibtl, where a device may go and a port may change at any moment."""

from __future__ import annotations

import errno
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address
from pathlib import Path

MAX_TRIES = 100
# The files of an HCA come and go one by one, in much less than this.
SETTLE_SECONDS = 2

COUNTERS = ("downs", "refreshes", "failed_reads", "timer_catches")
LIMITS = """max_mr_size page_size_cap max_qp max_qp_wr max_sge max_sge_rd max_cq max_cqe max_mr
    max_pd max_qp_rd_atom max_res_rd_atom max_qp_init_rd_atom max_mw max_mcast_grp
    max_mcast_qp_attach max_total_mcast_qp_attach max_ah max_srq max_srq_wr max_srq_sge max_pkeys
    local_ca_ack_delay""".split()


class Unreadable(Exception):
    pass


class NotLoaded(Unreadable):
    pass


class TooOld(Unreadable):
    def __init__(self, lacking: str) -> None:
        super().__init__(f"the loaded ibtl is too old for this ibtlstat, since it lacks {lacking}; "
                         "reload ibtl")


@dataclass(frozen=True)
class Gid:
    index: int
    value: IPv6Address
    type: str
    interface: str
    ifindex: int
    netns: int
    state: str

    @property
    def is_source(self) -> bool:
        """For the initial network namespace, once its port is usable."""
        return self.state == "up"

    @property
    def is_address(self) -> bool:
        return self.type.startswith("RoCE")


@dataclass(frozen=True)
class Port:
    number: int
    generation: int
    state: str
    phys_state: str
    link_layer: str
    cap_mask: str
    rate: int
    base_lid: int
    lmc: int
    sm_lid: int
    mtu: int
    default_pkey_index: int
    stale: bool
    removing: bool
    pkeys: dict[int, int]
    gids: list[Gid]
    interface: str | None
    state_changed: int
    counters: dict[str, int]
    # Why the interface that the user named is of no use.
    interface_fault: str | None = None

    @property
    def guid(self) -> int | None:
        return next((int(gid.value) % 2**64 for gid in self.gids if gid.index == 0), None)


@dataclass(frozen=True)
class Client:
    name: str
    module: str | None


@dataclass(frozen=True)
class Holding:
    client: str
    counts: dict[str, int]


@dataclass(frozen=True)
class Hca:
    name: str
    ibdev: str
    guid: str
    node_guid: str
    sys_image_guid: str
    fw_version: str
    vendor_id: int
    device_id: int
    hw_version: int
    limits: dict[str, int]
    clients: list[Client]
    holdings: list[Holding]
    port_count: int
    ports: list[Port]


def lines(path: Path) -> list[str]:
    return path.read_text("ascii", "backslashreplace").splitlines()


def value(path: Path) -> str:
    (line,) = lines(path)
    return line


def parse_gid_line(line: str, states: dict[str, str]) -> Gid:
    index, gid, kind, interface, ifindex, netns = line.split()[:6]
    return Gid(int(index), IPv6Address(gid), kind, interface, int(ifindex), int(netns),
               states.get(index, "down"))


def parse_client(line: str) -> Client:
    module, name = line.split(" ", 1)
    return Client(name, None if module == "-" else module)


def parse_holding(line: str) -> Holding:
    fields, client = line.split(" client=", 1)
    pairs = (field.split("=") for field in fields.split())
    return Holding(client, {kind: int(count) for kind, count in pairs})


def read_holdings(path: Path) -> list[Holding]:
    """A count that grows can cut a line."""
    for _ in range(MAX_TRIES):
        with suppress(ValueError):
            return [parse_holding(line) for line in lines(path)]
    raise Unreadable(f"{path} changes faster than it can be read")


def read_port(path: Path) -> Port:
    """Read all of one generation. Parse only then, since a change can cut a table's line in two."""
    for _ in range(MAX_TRIES):
        generation = value(path / "generation")
        state, phys_state, link_layer, cap_mask = (
            value(path / name) for name in ("state", "phys_state", "link_layer", "cap_mask"))
        rate, base_lid, lmc, sm_lid, mtu, default_index, stale = (
            int(value(path / name))
            for name in ("rate", "base_lid", "lmc", "sm_lid", "mtu", "default_pkey_index", "stale"))
        interface, state_changed = value(path / "interface"), int(value(path / "state_changed"))
        counters = {name: int(value(path / name)) for name in COUNTERS}
        pkeys, gids, gid_states = (lines(path / name) for name in ("pkeys", "sgids", "sgid_states"))

        if value(path / "generation") == generation:
            states = {index: word for index, word, *_ in map(str.split, gid_states)}
            return Port(int(path.name), int(generation), state, phys_state, link_layer, cap_mask,
                        rate, base_lid, lmc, sm_lid, mtu, default_index, bool(stale),
                        value(path / "removing") != "0",
                        {int(index): int(pkey, 16) for index, pkey, *_ in map(str.split, pkeys)},
                        [parse_gid_line(line, states) for line in gids], interface or None,
                        state_changed, counters)
    raise Unreadable(f"{path} changes faster than it can be read")


def stays_missing(file: Path) -> bool:
    """Whether its directory lasts without it, which one that is coming or going does not."""
    deadline = time.monotonic() + SETTLE_SECONDS
    with suppress(OSError):
        inode = file.parent.stat().st_ino
        while not file.exists() and file.parent.stat().st_ino == inode:
            if time.monotonic() > deadline:
                return True
            time.sleep(0.01)
    return False


def read_hca(path: Path) -> Hca | None:
    """None if it is coming or going. Its number may have passed to another meanwhile."""
    try:
        inode = path.stat().st_ino
        # A missing directory would be taken for one that is going.
        (path / "limits").stat()
        ports = [read_port(path / "ports" / str(number + 1))
                 for number in range(int(value(path / "port_count")))]
        hca = Hca(path.name, value(path / "ibdev"), value(path / "guid"),
                  value(path / "node_guid"), value(path / "sys_image_guid"),
                  value(path / "fw_version"), int(value(path / "vendor_id")),
                  int(value(path / "device_id")), int(value(path / "hw_version")),
                  {name: int(value(path / "limits" / name)) for name in LIMITS},
                  [parse_client(line) for line in lines(path / "client_modules")],
                  read_holdings(path / "resources"), len(ports), ports)
        return hca if path.stat().st_ino == inode else None
    except OSError as error:
        lacks_file = error.errno == errno.ENOENT and error.filename not in (None, str(path))
        if lacks_file and stays_missing(Path(error.filename)):
            raise TooOld(error.filename) from None
        if error.errno in (errno.ENOENT, errno.ENODEV):
            return None
        raise
    except ValueError:
        raise Unreadable(f"{path} holds something that ibtl did not write") from None


def read_hcas(root: Path) -> list[Hca]:
    try:
        paths = [path for path in root.iterdir() if path.name.startswith("hca")]
    except FileNotFoundError:
        raise NotLoaded(f"ibtl is not loaded: there is no {root}") from None
    paths.sort(key=lambda path: (len(path.name), path.name))
    return [hca for hca in map(read_hca, paths) if hca]
