# SPDX-License-Identifier: GPL-2.0-only
"""The connections and listeners of ibtl_cm, and the groups of ibtl_sa."""

from __future__ import annotations

from collections.abc import Callable
from ipaddress import IPv6Address
from pathlib import Path

from .rows import Row
from .selection import NotFound
from .sysfs import Hca, Unreadable, lines
from .values import parse_guid

CONNECTION_COLUMNS = "state ibdev port transport role local remote service age client"
LISTENER_COLUMNS = "state ibdev port transport local service waiting refused age client"
GROUP_COLUMNS = "state ibdev port group member join_state mlid pkey age client"

JOIN_STATES = ["full", "non-member", "send-only", "send-only-full"]
IP_SERVICES = range(0x1000000, 0x2000000)
PROTOCOLS = {6: "tcp", 17: "udp"}


def address_text(link_layer: str, gid: str) -> str | None:
    """On RoCE a GID is an IP address. ib_cm does not tell where a SIDR request came from."""
    value = IPv6Address(gid)
    if value.is_unspecified:
        return None
    return str(value.ipv4_mapped or value) if link_layer == "RoCE" else str(value)


def service_keys(service_id: str) -> Row:
    number = int(service_id, 16)
    is_ip = number in IP_SERVICES
    return {"service_id": service_id, "ip_protocol": number >> 16 & 0xff if is_ip else None,
            "ip_port": number & 0xffff if is_ip else None}


def parse_connection(line: str) -> Row:
    (number, guid, port, link_layer, transport, role, state, age_ms, service_id, local, remote,
     local_qpn, remote_qpn, client) = line.split(" ", 13)
    return {"guid": guid, "port": int(port), "number": int(number), "transport": transport,
            "role": role, "state": state, "age": int(age_ms) / 1000, **service_keys(service_id),
            "local": address_text(link_layer, local), "remote": address_text(link_layer, remote),
            "local_qpn": int(local_qpn) or None, "remote_qpn": int(remote_qpn) or None,
            "client": client or None}


def parse_listener(line: str) -> Row:
    (guid, port, link_layer, transport, state, age_ms, service_id, count, local, waiting, refused,
     client) = line.split(" ", 11)
    return {"guid": guid, "port": int(port), "transport": transport, "state": state,
            "age": int(age_ms) / 1000, **service_keys(service_id), "service_count": int(count),
            "local": address_text(link_layer, local), "waiting": int(waiting),
            "refused": int(refused), "client": client}


def parse_member(line: str) -> Row:
    (guid, port, link_layer, state, age_ms, group, member, mlid, pkey, qkey, join_state,
     client) = line.split(" ", 11)
    states = [name for bit, name in enumerate(JOIN_STATES) if int(join_state) >> bit & 1]
    return {"guid": guid, "port": int(port), "state": state, "age": int(age_ms) / 1000,
            "group": address_text(link_layer, group), "member": address_text(link_layer, member),
            "mlid": mlid if int(mlid, 16) else None, "pkey": pkey, "qkey": qkey,
            "join_state": ",".join(states), "client": client or None}


def read_rows(sysfs: Path, name: str, parse: Callable[[str], Row], hcas: list[Hca],
              only_these: bool) -> list[Row]:
    """What a removed HCA has left is among them, unless only these HCAs' ports are wanted."""
    part = "sa" if name == "groups" else "cm"
    path = sysfs.resolve().parent / f"ibtl_{part}" / part / name
    by_guid = {parse_guid(hca.guid): hca for hca in hcas}
    try:
        parsed = [(int(str(row["guid"]), 16), row) for row in map(parse, lines(path))]
    except FileNotFoundError:
        raise NotFound(f"ibtl_{part} is not loaded: there is no {path}") from None
    except ValueError:
        raise Unreadable(f"{path} holds something that ibtl did not write") from None

    found = []
    for guid, row in parsed:
        hca = by_guid.get(guid)
        if not only_these or (hca and row["port"] in [port.number for port in hca.ports]):
            groups = ":".join(f"{guid:016x}"[at:at + 4] for at in range(0, 16, 4))
            found.append({"hca": hca.name if hca else None, "ibdev": hca.ibdev if hca else None}
                         | row | {"guid": groups})
    return found


def age_text(seconds: float) -> str:
    for unit, size in ("d", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{int(seconds)}s"


def service_text(row: Row) -> str:
    protocol, count = row["ip_protocol"], int(row.get("service_count") or 1)
    service = str(row["service_id"])
    if protocol is not None:
        service = f"{PROTOCOLS.get(int(protocol), protocol)}/{row['ip_port']}"
    return service + (f"+{count - 1}" if count > 1 else "")


def for_people(row: Row) -> Row:
    return row | {"service": service_text(row) if "service_id" in row else None,
                  "age": age_text(float(row["age"] or 0))}
