# SPDX-License-Identifier: GPL-2.0-only
"""Answers as rows, and rows as a table. The keys are those of --json, and must never change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Union

from .controllers import HEX_FIELDS, Controller
from .sources import Source
from .sysfs import Gid, Hca, Port, TooOld
from .values import FULL_MEMBER, rate_text

Row = dict[str, Union[str, int, float, bool, None]]

HCA_COLUMNS = ("hca ibdev guid node_guid sys_image_guid vendor_id device_id hw_version fw_version "
               "ports")
PORT_COLUMNS = "ibdev port state link rate mtu lid interface"
SOURCE_COLUMNS = "ibdev port index address type pkey rate interface"
GID_COLUMNS = "ibdev port state index gid address type interface netns gid_state"
PKEY_COLUMNS = "ibdev port state index pkey membership default"
CLIENT_COLUMNS = "ibdev guid alt_hca module client"
RESOURCE_KINDS = "pd cq mr srq ud_dest channel"
RESOURCE_COLUMNS = f"ibdev {RESOURCE_KINDS} client"
CONTROLLER_COLUMNS = f"ibdev slot {' '.join(HEX_FIELDS)} protocol_version services id_string"
SERVICE_COLUMNS = "ibdev slot ioc_guid index service_id name"


def each_port(hcas: Iterable[Hca]) -> Iterator[tuple[Hca, Port]]:
    return ((hca, port) for hca in hcas for port in hca.ports)


def hca_keys(hca: Hca) -> Row:
    return {"hca": hca.name, "ibdev": hca.ibdev, "guid": hca.guid}


def port_keys(hca: Hca, port: Port) -> Row:
    return hca_keys(hca) | {"port": port.number, "state": port.state,
                            "generation": port.generation}


def gid_text(gid: Gid) -> str:
    digits = f"{int(gid.value):032x}"
    return ":".join(digits[at:at + 4] for at in range(0, 32, 4))


def address(gid: Gid) -> str | None:
    """Only RoCE's GIDs are IP addresses."""
    return str(gid.value.ipv4_mapped or gid.value) if gid.is_address else None


def hca_row(hca: Hca) -> Row:
    return hca_keys(hca) | {
        "node_guid": hca.node_guid,
        "sys_image_guid": hca.sys_image_guid,
        "vendor_id": f"{hca.vendor_id:#08x}",
        "device_id": hca.device_id,
        "hw_version": hca.hw_version,
        "fw_version": hca.fw_version,
        "ports": hca.port_count,
    }


def limit_row(hca: Hca) -> Row:
    return hca_keys(hca) | hca.limits


def limit_text(hca: Hca) -> str:
    """As ibv_devinfo -v prints them."""
    shown = {name: hex(limit) if name in ("max_mr_size", "page_size_cap") else limit
             for name, limit in hca.limits.items()}
    return "\n".join([f"hca_id: {hca.ibdev}"] +
                     [f"    {name + ':':<28}{limit}" for name, limit in shown.items()])


def port_row(hca: Hca, port: Port) -> Row:
    slot0 = next((gid for gid in port.gids if gid.index == 0), None)
    return port_keys(hca, port) | {
        "node_guid": hca.node_guid,
        "port_guid": gid_text(slot0)[20:] if slot0 else None,
        "phys_state": port.phys_state,
        "link_layer": port.link_layer,
        "cap_mask": port.cap_mask,
        "rate": port.rate or None,
        "mtu": port.mtu,
        "base_lid": port.base_lid,
        "lmc": port.lmc,
        "sm_lid": port.sm_lid,
        "stale": port.stale,
        "interface": port.interface,
        "state_changed": port.state_changed,
    } | port.counters


def for_people(row: Row) -> Row:
    """A port's or a source's row, as its table shows it."""
    return row | {
        "state": "STALE" if row.get("stale") else row["state"],
        "link": row["link_layer"],
        "rate": rate_text(int(row["rate"] or 0)),
        "lid": row["base_lid"] or None,
        "address": row.get("address") or row.get("gid"),
    }


def gid_row(hca: Hca, port: Port, gid: Gid) -> Row:
    return port_keys(hca, port) | {
        "index": gid.index,
        "gid": gid_text(gid),
        "address": address(gid),
        "type": gid.type,
        "interface": gid.interface if gid.ifindex else None,
        "ifindex": gid.ifindex or None,
        "netns": gid.netns or None,
        "gid_state": gid.state,
    }


def source_row(source: Source) -> Row:
    return gid_row(source.hca, source.port, source.gid) | {
        "link_layer": source.port.link_layer,
        "pkey_index": source.pkey_index,
        "pkey": f"{source.pkey:#06x}" if source.pkey else None,
        "base_lid": source.port.base_lid,
        "rate": source.port.rate or None,
    }


def pkey_row(hca: Hca, port: Port, index: int) -> Row:
    full = bool(port.pkeys[index] & FULL_MEMBER)
    return port_keys(hca, port) | {
        "index": index,
        "pkey": f"{port.pkeys[index]:#06x}",
        "membership": "full" if full else "limited",
        "default": full and port.state == "ACTIVE" and index == port.default_pkey_index,
    }


def client_rows(hcas: list[Hca], all_hcas: list[Hca]) -> list[Row]:
    """sysfs knows clients by name alone, so two of one name count as one for alt_hca."""
    holders: dict[str, set[str]] = {}
    for hca in all_hcas:
        for client in hca.clients:
            holders.setdefault(client.name, set()).add(hca.name)
    return [hca_keys(hca) | {"client": client.name, "module": client.module,
                             "alt_hca": len(holders[client.name]) > 1}
            for hca in hcas for client in hca.clients]


def resource_rows(hcas: list[Hca]) -> list[Row]:
    try:
        return [hca_keys(hca) | {"client": holding.client}
                | {kind: holding.counts[kind] for kind in RESOURCE_KINDS.split()}
                for hca in hcas for holding in hca.holdings]
    except KeyError as kind:
        raise TooOld(f"a count of {kind}") from None


def controller_keys(hca: Hca, controller: Controller) -> Row:
    return hca_keys(hca) | {"change_id": controller.change_id, "slot": controller.slot,
                            "ioc_guid": controller.hex_fields["ioc_guid"]}


def controller_row(hca: Hca, controller: Controller) -> Row:
    return controller_keys(hca, controller) | controller.hex_fields | {
        "protocol_version": controller.protocol_version,
        "services": len(controller.services),
        "id_string": controller.id_string,
    }


def service_rows(hca: Hca, controller: Controller) -> list[Row]:
    return [controller_keys(hca, controller)
            | {"index": service.index, "service_id": service.id, "name": service.name}
            for service in controller.services]


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)


def table(rows: list[Row], columns: str) -> str:
    keys = columns.split()
    cells = [columns.upper().split()] + [[cell(row[key]) for key in keys] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
