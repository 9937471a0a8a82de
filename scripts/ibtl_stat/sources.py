# SPDX-License-Identifier: GPL-2.0-only
"""The usable sources, in the order of ibt_get_sources()."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network
from typing import NamedTuple, Union

from .ready import why_not_usable
from .sysfs import Gid, Hca, Port
from .values import FULL_MEMBER, parse_guid

Subnet = Union[IPv4Network, IPv6Network]


class Source(NamedTuple):
    hca: Hca
    port: Port
    gid: Gid
    pkey_index: int | None

    @property
    def pkey(self) -> int:
        return 0 if self.pkey_index is None else self.port.pkeys[self.pkey_index]


def slots_of_partition(port: Port, pkey: int | None, full: bool) -> list[int]:
    """Of any partition, if pkey is None."""
    return [index for index, held in port.pkeys.items()
            if (pkey is None or not (held ^ pkey) & ~FULL_MEMBER) and
            (held & FULL_MEMBER or not full)]


def is_in(gid: Gid, subnet: Subnet | None) -> bool:
    return subnet is None or (gid.is_address and (gid.value.ipv4_mapped or gid.value) in subnet)


def of_port(hca: Hca, port: Port, subnet: Subnet | None, pkey: int | None,
            full: bool) -> Iterator[Source]:
    slots = slots_of_partition(port, pkey, True) or slots_of_partition(port, pkey, full)
    needs_pkey = pkey or full or port.link_layer in ("InfiniBand", "OPA", "RoCE")
    if not why_not_usable(port) and (slots or not needs_pkey):
        yield from (Source(hca, port, gid, min(slots, default=None)) for gid in port.gids
                    if gid.is_source and is_in(gid, subnet))


def rank(source: Source) -> tuple[int, ...]:
    gid = source.gid
    is_ipv6 = gid.is_address and not gid.value.ipv4_mapped
    return (not source.pkey & FULL_MEMBER, -source.port.rate, gid.type == "RoCEv1", is_ipv6,
            is_ipv6 and gid.value.is_link_local, parse_guid(source.hca.guid), source.port.number,
            gid.index)


def ranked(ports: list[tuple[Hca, Port]], subnet: Subnet | None, pkey: int | None,
           full: bool) -> list[Source]:
    return sorted((source for hca, port in ports
                   for source in of_port(hca, port, subnet, pkey, full)), key=rank)
