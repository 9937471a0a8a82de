# SPDX-License-Identifier: GPL-2.0-only
"""Waiting for something to change, and saying what did."""

from __future__ import annotations

import errno
import select
import socket
import time
from collections.abc import Iterator

from . import rows
from .rows import Row
from .sysfs import Hca, Port

NETLINK_KOBJECT_UEVENT = 15
# A client's opening an HCA, and a new name for an interface, send no uevent.
POLL_SECONDS = 1.0
PORT_FIELDS = ("state", "stale", "base_lid", "lmc", "sm_lid", "mtu", "rate")

Uevent = dict[str, str]


class Uevents:
    """ibtl's uevents. Make it before the first look at sysfs, so that none is missed."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK,
                                    NETLINK_KOBJECT_UEVENT)
        self.socket.bind((0, 1))

    def drain(self) -> Iterator[Uevent]:
        while True:
            try:
                message = self.socket.recv(8192).decode("ascii", "backslashreplace")
            except OSError as error:
                # ENOBUFS: some were dropped, but sysfs has the outcome.
                if error.errno in (errno.EAGAIN, errno.ENOBUFS):
                    return
                raise
            uevent = dict(pair.split("=", 1) for pair in message.split("\0") if "=" in pair)
            if uevent.get("SUBSYSTEM") == "ibtl":
                yield uevent

    def wait(self, seconds: float = POLL_SECONDS) -> list[Uevent]:
        """Return when there is one, or it is time to look again."""
        deadline = time.monotonic() + min(seconds, POLL_SECONDS)
        while select.select([self.socket], [], [], max(deadline - time.monotonic(), 0))[0]:
            if (uevents := list(self.drain())) or time.monotonic() >= deadline:
                return uevents
        return []


def change(hca: Hca, port: int | None, what: str, old: str | int | None,
           new: str | int | None) -> Row:
    return rows.hca_keys(hca) | {"port": port, "what": what, "old": old, "new": new}


def members(hca: Hca, port: int | None, what: str, old: list[str], new: list[str]) -> list[Row]:
    before, after = set(old), set(new)
    return ([change(hca, port, what, item, None) for item in old if item not in after] +
            [change(hca, port, what, None, item) for item in new if item not in before])


def gid_slots(port: Port) -> list[str]:
    return [f"{gid.index} {rows.address(gid) or rows.gid_text(gid)} {gid.type} {gid.interface}"
            + (" (down)" if gid.state == "down" else "") for gid in port.gids]


def pkey_slots(port: Port) -> list[str]:
    return [f"{index} {pkey:#06x}" for index, pkey in port.pkeys.items()]


def port_changes(hca: Hca, old: Port, new: Port) -> Iterator[Row]:
    for field in PORT_FIELDS:
        if getattr(old, field) != getattr(new, field):
            yield change(hca, new.number, field, getattr(old, field), getattr(new, field))
    yield from members(hca, new.number, "gid", gid_slots(old), gid_slots(new))
    yield from members(hca, new.number, "pkey", pkey_slots(old), pkey_slots(new))


def differences(old: list[Hca], new: list[Hca], uevents: list[Uevent]) -> Iterator[Row]:
    """Events come first: a flap, or a request to register again, leaves no difference."""
    before, after = {hca.guid: hca for hca in old}, {hca.guid: hca for hca in new}

    for uevent in uevents:
        if hca := (before | after).get(uevent.get("IBTL_GUID", "")):
            port = int(uevent["IBTL_PORT"]) if "IBTL_PORT" in uevent else None
            if port not in (None, *(each.number for each in hca.ports)):
                continue
            for event in uevent.get("IBTL_EVENTS", "").split():
                yield change(hca, port, "event", None, event)

    for hca in old:
        if hca.guid not in after:
            yield change(hca, None, "hca", hca.guid, None)
    for hca in new:
        was = before.get(hca.guid)
        if not was:
            yield change(hca, None, "hca", None, hca.guid)
            continue
        if was.ibdev != hca.ibdev:
            yield change(hca, None, "ibdev", was.ibdev, hca.ibdev)
        yield from members(hca, None, "client", [client.name for client in was.clients],
                           [client.name for client in hca.clients])
        for old_port, new_port in zip(was.ports, hca.ports):
            yield from port_changes(hca, old_port, new_port)


def sentence(row: Row) -> str:
    where = f"{row['ibdev']}" + (f" port {row['port']}" if row["port"] else "")
    old, new = rows.cell(row["old"]), rows.cell(row["new"])
    if row["what"] == "event":
        return f"{where}: event {new}"
    if row["old"] is None:
        return f"{where}: {row['what']} added: {new}"
    if row["new"] is None:
        return f"{where}: {row['what']} removed: {old}"
    return f"{where}: {row['what']} {old} -> {new}"
