# SPDX-License-Identifier: GPL-2.0-only
"""Reads /sys/class/ibtl, where a device may go and a port may change at any moment."""

import errno
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address
from pathlib import Path

from .values import escape, parse_guid

MAX_TRIES = 100
# The files of an HCA come and go one by one, in much less than this.
SETTLE_SECONDS = 2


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
    pkeys: dict[int, int]
    gids: list[Gid]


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
    clients: list[str]
    holdings: list[Holding]
    ports: list[Port]


def lines(path: Path) -> list[str]:
    return path.read_text("ascii", "backslashreplace").splitlines()


def value(path: Path) -> str:
    (line,) = lines(path)
    return line


def parse_gid_line(line: str) -> Gid:
    index, gid, kind, interface, ifindex, netns = line.split()[:6]
    return Gid(int(index), IPv6Address(gid), kind, interface, int(ifindex), int(netns))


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
        pkeys, gids = lines(path / "pkeys"), lines(path / "sgids")

        if value(path / "generation") == generation:
            return Port(int(path.name), int(generation), state, phys_state, link_layer, cap_mask,
                        rate, base_lid, lmc, sm_lid, mtu, default_index, bool(stale),
                        {int(index): int(pkey, 16) for index, pkey, *_ in map(str.split, pkeys)},
                        [parse_gid_line(line) for line in gids])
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
        ports = [read_port(path / "ports" / str(number + 1))
                 for number in range(int(value(path / "port_count")))]
        hca = Hca(path.name, value(path / "ibdev"), value(path / "guid"),
                  value(path / "node_guid"), value(path / "sys_image_guid"),
                  value(path / "fw_version"), int(value(path / "vendor_id")),
                  int(value(path / "device_id")), int(value(path / "hw_version")),
                  lines(path / "clients"), read_holdings(path / "resources"), ports)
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


def select(hcas: list[Hca], wanted: str | None) -> list[Hca]:
    """A device's name wins over hcaN, that over a GUID, and that over a node GUID."""
    if wanted is None:
        return hcas

    choices = [[hca for hca in hcas if hca.ibdev in (wanted, escape(wanted))],
               [hca for hca in hcas if hca.name == wanted]]
    with suppress(ValueError):
        guid = parse_guid(wanted)
        choices += [[hca for hca in hcas if parse_guid(hca.guid) == guid],
                    [hca for hca in hcas if guid and parse_guid(hca.node_guid) == guid]]
    return next(filter(None, choices), [])
