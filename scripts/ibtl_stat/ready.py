# SPDX-License-Identifier: GPL-2.0-only
"""Whether a port meets the conditions of "wait", and if not, why."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from ipaddress import IPv6Address

from .sysfs import Hca, Port
from .values import FULL_MEMBER, rate_text

MAX_LISTED = 8

WHY_DOWN = {
    "POLLING": "no link; look at the cable and the far end",
    "DISABLED": "the port is disabled",
    "SLEEP": "the port is asleep",
    "TRAINING": "the link is being trained",
    "RECOVERY": "the link is recovering from errors",
}


def why_not_active(port: Port) -> str:
    if port.state == "UNKNOWN":
        return "the driver has not answered yet"
    if port.state == "DOWN" and port.interface:
        return f"{port.interface} is down, or has no carrier"
    if port.state == "DOWN":
        return WHY_DOWN.get(port.phys_state, "no link")
    if port.link_layer not in ("InfiniBand", "OPA"):
        return "the link is up, but the port is not set up; it may need an IP address"
    if port.state == "ARMED":
        return "the subnet manager has not finished setting it up"
    return "the link is up, but no subnet manager has set it up"


def why_not_usable(port: Port) -> str | None:
    if port.removing:
        return "its HCA is being removed"
    if port.stale and port.state != "UNKNOWN":
        return "stale: the driver no longer answers for it"
    if port.state != "ACTIVE":
        return f"{port.state}: {why_not_active(port)}"
    if not port.gids:
        return "has no GID"
    if not any(gid.is_source for gid in port.gids):
        return "its GIDs are down, or in another network namespace"
    return port.interface_fault


def why_not_member(port: Port, pkey: int, full: bool) -> str | None:
    held = list(dict.fromkeys(port.pkeys.values()))
    if pkey | FULL_MEMBER in held or (pkey & ~FULL_MEMBER in held and not full):
        return None

    listed = [f"{each:#06x}" for each in held[:MAX_LISTED]] or ["no P_Key"]
    if len(held) > MAX_LISTED:
        listed.append(f"and {len(held) - MAX_LISTED} more")
    reason = f"has {' '.join(listed)}, lacks {pkey | (FULL_MEMBER if full else 0):#06x}"
    return reason + (": it is a limited member" if pkey & ~FULL_MEMBER in held else "")


def why_no_address(port: Port, wanted: IPv6Address, zone: str) -> str | None:
    slots = [gid for gid in port.gids
             if gid.value == wanted and zone in ("", gid.interface, str(gid.ifindex))]
    shown = f"{wanted.ipv4_mapped or wanted}{zone and '%'}{zone}"
    if any(gid.is_source for gid in slots):
        return None
    if down := [gid.interface for gid in slots if gid.state == "down"]:
        return f"has {shown} on {down[0]}, which is down"
    return f"has {shown} only in another network namespace" if slots else f"lacks {shown}"


def has_assigned_address(port: Port) -> bool:
    """Every RoCE port has a link-local GID from the start, so that one does not count."""
    return any(gid.is_source and gid.is_address and not gid.value.is_link_local
               for gid in port.gids)


def checks(args: Namespace, port: Port) -> Iterator[str | None]:
    yield from (why_not_member(port, pkey, args.full) for pkey in args.pkeys)
    yield from (why_no_address(port, *address) for address in args.addresses)
    if args.any_address and not has_assigned_address(port):
        yield "has no IP address that is up, other than a link-local one"
    if port.rate < (least := max(args.min_rates, default=0)):
        yield f"runs at {rate_text(port.rate) or 'an unknown rate'}, below {rate_text(least)}"


def why_not_ready(args: Namespace, port: Port) -> str:
    """Empty if it is ready."""
    return why_not_usable(port) or "; ".join(filter(None, checks(args, port)))


def judge(args: Namespace, ports: list[tuple[Hca, Port]]) -> tuple[list[tuple[Hca, Port]], str]:
    """The ports that are ready, and why the wait must go on, which is empty if it need not."""
    absent = sorted(set(args.ports) - {port.number for _, port in ports})
    verdicts = [(hca, port, why_not_ready(args, port)) for hca, port in ports
                if port.number in (args.ports or [port.number])]
    ready = [(hca, port) for hca, port, reason in verdicts if not reason]
    needed = max(args.min_ports, default=1)

    if absent:
        summary = f"no port {absent[0]}"
    elif not ready:
        summary = "no port is ready"
    elif waiting := set(args.ports) - {port.number for _, port in ready}:
        summary = f"port {min(waiting)} is not ready"
    elif not any(set(args.ports) <= {port.number for other, port in ready if other is hca}
                 for hca, _ in ready):
        summary = "no HCA has all of those ports ready"
    elif len(ready) < needed:
        summary = f"only {len(ready)} of {needed} ports are ready"
    else:
        return ready, ""
    return ready, "\n".join([summary] + [f"  {hca.ibdev}/{port.number}: {reason or 'ready'}"
                                         for hca, port, reason in verdicts])
