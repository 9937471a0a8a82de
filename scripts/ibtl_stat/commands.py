# SPDX-License-Identifier: GPL-2.0-only
"""What each command does."""

import json
import sys
import time
from argparse import Namespace
from datetime import datetime

from . import rows
from .changes import Uevents, differences, sentence
from .controllers import Controller, read_controllers
from .rows import Row
from .sysfs import Gid, Hca, NotLoaded, Port, read_hcas, select
from .values import FULL_MEMBER, escape


class NotFound(Exception):
    pass


def chosen(args: Namespace, hcas: list[Hca]) -> list[Hca]:
    if found := select(hcas, args.hca):
        return found
    raise NotFound("no HCAs" if args.hca is None else f"no HCA is '{escape(args.hca)}'")


def chosen_ports(args: Namespace) -> list[tuple[Hca, Port]]:
    return list(rows.each_port(chosen(args, read_hcas(args.sysfs))))


def answer(args: Namespace, found: list[Row], columns: str, otherwise: str) -> None:
    if not found:
        raise NotFound(otherwise)
    print(json.dumps(found, indent=2) if args.json else rows.table(found, columns), flush=True)


def devices(args: Namespace) -> None:
    answer(args, [rows.hca_row(hca) for hca in chosen(args, read_hcas(args.sysfs))],
           rows.HCA_COLUMNS, "no HCAs")


def ports(args: Namespace) -> None:
    answer(args, [rows.port_row(*each) for each in chosen_ports(args)], rows.PORT_COLUMNS,
           "no ports")


def gids(args: Namespace) -> None:
    found = [rows.gid_row(hca, port, gid) for hca, port in chosen_ports(args) for gid in port.gids
             if args.gid in (None, gid.value)]
    answer(args, found, rows.GID_COLUMNS, "no port has that GID" if args.gid else "no GIDs")


def matching_slots(args: Namespace, port: Port) -> list[int]:
    return [index for index, pkey in port.pkeys.items()
            if (args.pkey is None or not (pkey ^ args.pkey) & ~FULL_MEMBER) and
            (pkey & FULL_MEMBER or not args.full)]


def pkeys(args: Namespace) -> None:
    found = [rows.pkey_row(hca, port, index) for hca, port in chosen_ports(args)
             for index in matching_slots(args, port)]
    answer(args, found, rows.PKEY_COLUMNS,
           "no port is in that partition" if args.pkey else "no P_Keys")


def clients(args: Namespace) -> None:
    hcas = read_hcas(args.sysfs)
    answer(args, rows.client_rows(chosen(args, hcas), hcas), rows.CLIENT_COLUMNS, "no clients")


def resources(args: Namespace) -> None:
    found = rows.resource_rows(chosen(args, read_hcas(args.sysfs)))
    answer(args, found, rows.RESOURCE_COLUMNS, "no clients")


def chosen_controllers(args: Namespace) -> list[tuple[Hca, Controller]]:
    hcas = chosen(args, read_hcas(args.sysfs))
    root = args.sysfs.resolve().parent / "ibtl_dm"
    if not root.exists():
        raise NotFound(f"ibtl_dm is not loaded: there is no {root}")
    return [(hca, controller) for hca in hcas for controller in read_controllers(root, hca)]


def controllers(args: Namespace) -> None:
    answer(args, [rows.controller_row(*each) for each in chosen_controllers(args)],
           rows.CONTROLLER_COLUMNS, "no controllers")


def services(args: Namespace) -> None:
    answer(args, [row for each in chosen_controllers(args) for row in rows.service_rows(*each)],
           rows.SERVICE_COLUMNS, "no controllers")


def is_assigned_address(gid: Gid) -> bool:
    """Every RoCE port has a link-local GID from the start, so that one does not count."""
    return rows.address(gid) is not None and not gid.value.is_link_local


def is_ready(args: Namespace, port: Port) -> bool:
    wants_partition = args.pkey or args.full
    wants_active = args.active or not (args.gid or args.any_address or wants_partition)
    return (args.port in (None, port.number) and
            (not wants_active or port.state == "ACTIVE") and
            (not args.gid or any(gid.value == args.gid for gid in port.gids)) and
            (not args.any_address or any(map(is_assigned_address, port.gids))) and
            (not wants_partition or bool(matching_slots(args, port))))


def wait(args: Namespace) -> None:
    """At boot the module and the device may both be still to come."""
    deadline = time.monotonic() + args.timeout
    uevents = Uevents()
    while True:
        try:
            found = [rows.port_row(*each) for each in chosen_ports(args) if is_ready(args, each[1])]
            reason = "no port is ready"
        except (NotFound, NotLoaded) as error:
            found, reason = [], str(error)

        left = deadline - time.monotonic()
        if found or left <= 0:
            return answer(args, found, rows.PORT_COLUMNS, f"after {args.timeout:g} s, {reason}")
        uevents.wait(left)


def watch(args: Namespace) -> None:
    uevents = Uevents()
    old = select(read_hcas(args.sysfs), args.hca)
    print(f"ibtlstat: watching; HCAs now: {len(old)}", file=sys.stderr)

    while True:
        heard = uevents.wait()
        try:
            hcas = read_hcas(args.sysfs)
        except NotLoaded:
            hcas = []
        # An HCA that was chosen by name stays chosen through a rename.
        followed = {hca.guid for hca in old + select(hcas, args.hca)}
        new = [hca for hca in hcas if hca.guid in followed]

        now = datetime.now().astimezone()
        for row in differences(old, new, heard):
            row["time"] = now.isoformat(timespec="milliseconds")
            print(json.dumps(row) if args.json else f"{now:%H:%M:%S} {sentence(row)}", flush=True)
        old = new
