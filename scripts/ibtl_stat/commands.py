# SPDX-License-Identifier: GPL-2.0-only
"""What each command does."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from . import connections as cm
from . import rows
from .changes import Uevents, differences, sentence
from .controllers import Controller, read_controllers
from .metrics import metric_lines
from .ready import judge
from .rows import Row
from .selection import NotFound, select
from .sources import ranked, slots_of_partition
from .sysfs import Hca, NotLoaded, Port, read_hcas


def chosen(args: Namespace, hcas: list[Hca]) -> list[Hca]:
    return select(args.sysfs, hcas, args.hca)


def chosen_if_any(args: Namespace, hcas: list[Hca]) -> list[Hca]:
    try:
        return chosen(args, hcas)
    except NotFound:
        return []


def chosen_ports(args: Namespace) -> list[tuple[Hca, Port]]:
    return list(rows.each_port(chosen(args, read_hcas(args.sysfs))))


def answer(args: Namespace, found: list[Row], columns: str, otherwise: str) -> None:
    if not found:
        raise NotFound(otherwise)
    print(json.dumps(found, indent=2) if args.json else rows.table(found, columns), flush=True)


def answer_with_units(args: Namespace, found: list[Row], columns: str, otherwise: str) -> None:
    answer(args, found if args.json else list(map(rows.for_people, found)), columns, otherwise)


def limits(args: Namespace) -> None:
    hcas = chosen(args, read_hcas(args.sysfs))
    print(json.dumps(list(map(rows.limit_row, hcas)), indent=2) if args.json else
          "\n".join(map(rows.limit_text, hcas)), flush=True)


def devices(args: Namespace) -> None:
    answer(args, [rows.hca_row(hca) for hca in chosen(args, read_hcas(args.sysfs))],
           rows.HCA_COLUMNS, "no HCAs")


def ports(args: Namespace) -> None:
    found = [rows.port_row(*each) for each in chosen_ports(args)]
    answer_with_units(args, found, rows.PORT_COLUMNS, "no ports")


def sources(args: Namespace) -> None:
    found = ranked(chosen_ports(args), args.subnet, args.pkey, args.full)
    answer_with_units(args, list(map(rows.source_row, found)), rows.SOURCE_COLUMNS,
                      "no usable source")


def metrics(args: Namespace) -> None:
    """Having no HCA is a figure too."""
    print("\n".join(metric_lines(chosen_if_any(args, read_hcas(args.sysfs)))), flush=True)


def gids(args: Namespace) -> None:
    found = [rows.gid_row(hca, port, gid) for hca, port in chosen_ports(args) for gid in port.gids
             if args.gid in (None, gid.value)]
    answer(args, found, rows.GID_COLUMNS, "no port has that GID" if args.gid else "no GIDs")


def pkeys(args: Namespace) -> None:
    found = [rows.pkey_row(hca, port, index) for hca, port in chosen_ports(args)
             for index in slots_of_partition(port, args.pkey, args.full)]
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


def answer_from_module(args: Namespace, name: str, parse: Callable[[str], Row],
                       columns: str) -> None:
    hcas = read_hcas(args.sysfs)
    is_narrowed = args.hca is not None
    found = cm.read_rows(args.sysfs, name, parse, chosen(args, hcas) if is_narrowed else hcas,
                         is_narrowed)
    answer(args, found if args.json else list(map(cm.for_people, found)), columns, f"no {name}")


def connections(args: Namespace) -> None:
    answer_from_module(args, "connections", cm.parse_connection, cm.CONNECTION_COLUMNS)


def groups(args: Namespace) -> None:
    answer_from_module(args, "groups", cm.parse_member, cm.GROUP_COLUMNS)


def listeners(args: Namespace) -> None:
    answer_from_module(args, "listeners", cm.parse_listener, cm.LISTENER_COLUMNS)


def wait(args: Namespace) -> None:
    """At boot the module and the device may both be still to come."""
    deadline = time.monotonic() + args.timeout
    uevents = Uevents()
    while True:
        try:
            ready, reason = judge(args, chosen_ports(args))
        except (NotFound, NotLoaded) as error:
            ready, reason = [], str(error)

        left = deadline - time.monotonic()
        if not reason or left <= 0:
            found = [] if reason else [rows.port_row(*each) for each in ready]
            return answer_with_units(args, found, rows.PORT_COLUMNS,
                                     f"after {args.timeout:g} s, {reason}")
        uevents.wait(left)


def watch(args: Namespace) -> None:
    uevents = Uevents()
    old = chosen_if_any(args, read_hcas(args.sysfs))
    print(f"ibtlstat: watching; HCAs now: {len(old)}", file=sys.stderr)

    while True:
        heard = uevents.wait()
        try:
            hcas = read_hcas(args.sysfs)
        except NotLoaded:
            hcas = []
        # An HCA that was chosen by name stays chosen through a rename.
        followed = {hca.guid: {port.number for port in hca.ports}
                    for hca in chosen_if_any(args, hcas) + old}
        new = [replace(hca, ports=[port for port in hca.ports if port.number in followed[hca.guid]])
               for hca in hcas if hca.guid in followed]

        now = datetime.now().astimezone()
        for row in differences(old, new, heard):
            row["time"] = now.isoformat(timespec="milliseconds")
            print(json.dumps(row) if args.json else f"{now:%H:%M:%S} {sentence(row)}", flush=True)
        old = new
