# SPDX-License-Identifier: GPL-2.0-only
"""GUIDs, GIDs, P_Keys, rates and times, as tools print them and as people type them."""

from __future__ import annotations

import os
import re
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

FULL_MEMBER = 0x8000
MEGABITS = {"m": 1, "g": 1000, "t": 1_000_000}
SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600,
           "hour": 3600}


def hex_groups(text: str, bits: int, group_counts: tuple[int, ...]) -> int:
    """Read hex digits in equal groups between colons. Each may have 0x, and lack leading zeros."""
    groups = text.strip().lower().split(":")
    if len(groups) not in group_counts:
        raise ValueError(text)
    digits = bits // 4 // len(groups)
    if not all(re.fullmatch(f"(0x)?[0-9a-f]{{1,{digits}}}", group) for group in groups):
        raise ValueError(text)
    return int("".join(group.removeprefix("0x").zfill(digits) for group in groups), 16)


def parse_guid(text: str) -> int:
    return hex_groups(text, 64, (1, 2, 4, 8))


def parse_pkey(text: str) -> int:
    pkey = hex_groups(text, 16, (1, 2))
    if not pkey & ~FULL_MEMBER:
        raise ValueError(text)
    return pkey


def parse_gid(text: str) -> IPv6Address:
    """Read a GID or an IP address. A zone or a prefix length, as ip(8) prints them, is dropped."""
    text = re.sub(r"(%[^/]+)?(/\d{1,3})?$", "", text.strip().removeprefix("[").removesuffix("]"))
    try:
        address = ip_address(text)
    except ValueError:
        # With fewer digits it is more likely a GUID, or a slip, than a GID that starts with zeros.
        if ":" not in text and len(text.lower().removeprefix("0x")) != 32:
            raise
        if text.count(":") == 1 and not all(h.lower().startswith("0x") or len(h) == 16
                                            for h in text.split(":")):
            raise
        return IPv6Address(hex_groups(text, 128, (1, 2, 8, 16)))
    return address if isinstance(address, IPv6Address) else IPv6Address(f"::ffff:{address}")


def parse_zoned_gid(text: str) -> tuple[IPv6Address, str]:
    """The zone is an interface's name or index, or empty."""
    zone = re.search(r"%([^/\]\s]+)", text)
    return parse_gid(text), escape(zone[1]) if zone else ""


def parse_subnet(text: str) -> IPv4Network | IPv6Network:
    return ip_network(text.replace(" ", ""), strict=False)


def parse_rate(text: str) -> float:
    """In Mb/s. A bare number is refused, since ibstat counts in Gb/s and ethtool in Mb/s."""
    found = re.fullmatch(r"([0-9.]+)\s*([mgt])(b|bit|bits)?(ps|/s|/sec|e)?", text.strip().lower())
    if not found:
        raise ValueError(text)
    return round(float(found[1]) * MEGABITS[found[2]], 3)


def parse_seconds(text: str) -> float:
    found = re.fullmatch(rf"(.*?)\s*({'|'.join(SECONDS)})s?", text.strip().lower())
    return float(found[1]) * SECONDS[found[2]] if found else float(text)


def rate_text(megabits: float) -> str | None:
    return f"{megabits / 1000:g} Gb/s" if megabits else None


def escape(name: str) -> str:
    """Write a name as the module does in sysfs."""
    return "".join(chr(byte) if 0x20 <= byte < 0x7f and byte != 0x5c else f"\\x{byte:02x}"
                   for byte in os.fsencode(name))
