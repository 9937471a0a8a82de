# SPDX-License-Identifier: GPL-2.0-only
"""Which HCAs and ports a name means, as the users of rdma, ibstat and ip type it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .sysfs import Hca, Port, value
from .values import escape, parse_guid

IPOIB_ADDRESS_BYTES = 20


class NotFound(Exception):
    pass


def with_ports(hcas: list[Hca], wanted: Callable[[Port], bool]) -> list[Hca]:
    narrowed = (replace(hca, ports=list(filter(wanted, hca.ports))) for hca in hcas)
    return [hca for hca in narrowed if hca.ports]


def ipoib_port_guid(root: Path, interface: str) -> int | None:
    """The GUID ends the address. Only IPoIB itself knows which port its interfaces are on."""
    with suppress(OSError, ValueError):
        address = value(root.resolve().parent / "net" / interface / "address").split(":")
        if len(address) == IPOIB_ADDRESS_BYTES:
            return parse_guid(":".join(address[-8:]))
    return None


def interfaces(port: Port) -> set[str]:
    """Another namespace may have an interface of the same name."""
    upper = {gid.interface for gid in port.gids if gid.ifindex and gid.state != "other-netns"}
    return upper | ({port.interface} if port.interface else set())


def on_interface(port: Port, name: str) -> Port:
    """A VLAN or the like stands for its own GIDs alone, and the port's interface for them all."""
    if port.interface and port.interface.lower() == name:
        return port
    return replace(port, gids=[gid for gid in port.gids
                               if gid.interface.lower() == name and gid.state != "other-netns"])


def on_ipoib(port: Port, root: Path, interface: str) -> Port:
    state = "unknown"
    with suppress(OSError):
        state = value(root.resolve().parent / "net" / interface / "operstate")
    fault = None if state == "up" else f"{escape(interface)} is not up"
    return replace(port, interface_fault=fault)


def map_ports(hcas: list[Hca], change: Callable[[Port], Port]) -> list[Hca]:
    return [replace(hca, ports=list(map(change, hca.ports))) for hca in hcas]


def meanings(root: Path, hcas: list[Hca], wanted: str) -> Iterator[list[Hca]]:
    """The first that is not empty counts."""
    yield [hca for hca in hcas if hca.ibdev in (wanted, escape(wanted))]
    wanted = wanted.strip()
    name = escape(wanted).lower()
    yield [hca for hca in hcas if hca.ibdev.lower() == name]
    yield [hca for hca in hcas if hca.name == name]
    yield map_ports(with_ports(hcas, lambda port: name in map(str.lower, interfaces(port))),
                    lambda port: on_interface(port, name))

    try:
        guid = parse_guid(wanted)
    except ValueError:
        guid = 0
    if guid:
        yield [hca for hca in hcas if parse_guid(hca.guid) == guid]
        yield [hca for hca in hcas if parse_guid(hca.node_guid) == guid]
    if port_guid := ipoib_port_guid(root, wanted):
        yield map_ports(with_ports(hcas, lambda port: port.guid == port_guid),
                        lambda port: on_ipoib(port, root, wanted))
    if guid:
        yield with_ports(hcas, lambda port: port.guid == guid)


def select(root: Path, hcas: list[Hca], wanted: str | None) -> list[Hca]:
    """An HCA keeps only the ports that the name means."""
    if wanted is None:
        if not hcas:
            raise NotFound("no HCAs")
        return hcas
    if found := next(filter(None, meanings(root, hcas, wanted)), None):
        return found

    parts = re.fullmatch(r"(.+)[/:]\s*([0-9]{1,9})\s*", wanted, re.DOTALL)
    if not parts or not (named := next(filter(None, meanings(root, hcas, parts[1])), None)):
        raise NotFound(f"no HCA is '{escape(wanted)}'")
    number = int(parts[2])
    if found := with_ports(named, lambda port: port.number == number):
        return found
    raise NotFound(f"{named[0].ibdev} has no port {number}")
