# SPDX-License-Identifier: GPL-2.0-only
"""Which ibtl is loaded, and which one modprobe would load."""

from __future__ import annotations

import json
import os
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from .sysfs import value


class Build(NamedTuple):
    version: str
    srcversion: str


def loaded_build(sysfs: Path) -> Build | None:
    module = sysfs.resolve().parent.parent / "module/ibtl"
    try:
        return Build(*(value(module / field) for field in Build._fields))
    except FileNotFoundError:
        return None


def modinfo(field: str) -> str:
    # An ordinary user's PATH may lack sbin.
    env = os.environ | {"PATH": os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"}
    return subprocess.run(["modinfo", "--field", field, "ibtl"], capture_output=True, text=True,
                          env=env, cwd="/").stdout.strip()


def installed_build() -> Build | None:
    build = Build(*map(modinfo, Build._fields))
    return build if build.version else None


def show_versions(args: Namespace) -> None:
    loaded, installed = loaded_build(args.sysfs), installed_build()
    versions = {"loaded": loaded.version if loaded else None,
                "installed": installed.version if installed else None}
    reload = bool(loaded and installed and loaded != installed)

    if args.json:
        print(json.dumps(versions | {"reload": reload}, indent=2), flush=True)
        return
    for which, version in versions.items():
        print(f"{which}: {version or 'none'}", flush=True)
    if reload:
        print("They are different builds; reload ibtl to use the installed one.", flush=True)
