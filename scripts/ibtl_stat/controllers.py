# SPDX-License-Identifier: GPL-2.0-only
"""Reads /sys/class/ibtl_dm, where a controller may come, go or change at any moment."""

import errno
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .sysfs import MAX_TRIES, Hca, Unreadable, lines, value

HEX_FIELDS = ("ioc_guid", "vendor_id", "device_id", "io_class", "io_subclass", "protocol")


@dataclass(frozen=True)
class Service:
    index: int
    id: str
    name: str


@dataclass(frozen=True)
class Controller:
    slot: int
    change_id: int
    hex_fields: dict[str, str]
    protocol_version: int
    id_string: str
    services: list[Service]


def parse_service(line: str) -> Service:
    index, service_id, name = line.split(" ", 2)
    return Service(int(index), service_id, name)


def read_controller(path: Path, change_id: int) -> Controller:
    return Controller(int(path.name.removeprefix("ioc")), change_id,
                      {name: value(path / name) for name in HEX_FIELDS},
                      int(value(path / "protocol_version")), value(path / "id_string"),
                      [parse_service(line) for line in lines(path / "services")])


def read_present(unit: Path, change_id: int) -> list[Controller]:
    """One that is coming or going lacks files, before the change ID says so."""
    found = []
    for path in unit.glob("ioc*"):
        try:
            found.append(read_controller(path, change_id))
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENODEV):
                raise
    return sorted(found, key=lambda controller: controller.slot)


def read_controllers(root: Path, hca: Hca) -> list[Controller]:
    """All of one change ID. There are none if the agent does not serve the HCA."""
    unit = root / hca.guid.replace(":", "")
    for _ in range(MAX_TRIES):
        try:
            # A change can cut a line in two.
            with suppress(ValueError):
                change_id = int(value(unit / "change_id"))
                found = read_present(unit, change_id)
                if int(value(unit / "change_id")) == change_id:
                    return found
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENODEV):
                return []
            raise
    raise Unreadable(f"{unit} keeps changing, or holds something that ibtl did not write")
