# SPDX-License-Identifier: GPL-2.0-only
"""The command line, messages and exit statuses."""

import os
import signal
import sys
from argparse import (SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace,
                      RawDescriptionHelpFormatter)
from collections.abc import Callable
from pathlib import Path

from . import commands
from .sysfs import Unreadable
from .values import escape, parse_gid, parse_pkey
from .version import show_versions

NOT_FOUND = 1
UNREADABLE = 3

COMMANDS = {
    "ports": (commands.ports, "list HCAs and ports; the default"),
    "hcas": (commands.devices, "list HCAs, with GUIDs, type and firmware"),
    "gids": (commands.gids, "list GIDs, with address, type and interface"),
    "pkeys": (commands.pkeys, "list P_Keys, with membership"),
    "clients": (commands.clients, "list the clients that have each HCA open"),
    "resources": (commands.resources, "count what each client holds on each HCA"),
    "controllers": (commands.controllers, "list the I/O controllers that each HCA offers"),
    "services": (commands.services, "list the services of those controllers"),
    "find-gid": (commands.gids, "tell which HCA, port and index have a GID or RoCE address"),
    "find-pkey": (commands.pkeys, "tell which HCA, port and index have a partition"),
    "wait": (commands.wait, "wait until a port is active, has an address or is in a partition"),
    "watch": (commands.watch, "print changes as they happen"),
}

EPILOG = """\
Each command takes an HCA: its ib_core name, hcaN or GUID. "ibtlstat HCA" lists its ports.
Exit status: 0 found, 1 not found, 2 misuse, 3 ibtl is not loaded or cannot be read."""


def checked(parse: Callable[[str], object], what: str) -> Callable[[str], object]:
    def check(text: str) -> object:
        try:
            return parse(text)
        except ValueError:
            raise ArgumentTypeError(f"'{escape(text)}' is not {what}") from None
    return check


def at_least(least: int, parse: Callable[[str], float]) -> Callable[[str], float]:
    def check(text: str) -> float:
        if not parse(text) >= least:
            raise ValueError(text)
        return parse(text)
    return check


GID = checked(parse_gid, "a GID or an IP address")
PKEY = checked(parse_pkey, "a P_Key: 1 to ffff in hex, other than 8000")


def common_options() -> ArgumentParser:
    """They have no defaults here, or a command's would overrule one given before it."""
    parser = ArgumentParser(add_help=False, argument_default=SUPPRESS, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--sysfs", type=Path, metavar="DIR",
                        help="read DIR in place of /sys/class/ibtl")
    parser.add_argument("--version", action="store_true",
                        help="show the loaded and the installed version of ibtl")
    return parser


def add_wait_options(parser: ArgumentParser) -> None:
    parser.epilog = "All conditions must hold on one port. With none, it waits for --active."
    parser.add_argument("--active", action="store_true", help="the port is active")
    parser.add_argument("--address", dest="gid", type=GID, help="it has this GID or RoCE address")
    parser.add_argument("--any-address", action="store_true",
                        help="it has a RoCE address other than an IPv6 link-local one")
    parser.add_argument("--pkey", type=PKEY, help="it is in this partition")
    parser.add_argument("--port", type=checked(at_least(1, int), "a port: they count from 1"),
                        help="only this port counts")
    parser.add_argument("--timeout", type=checked(at_least(0, float), "a number of seconds"),
                        default=60, metavar="SECONDS", help="default 60; inf for no limit")


def make_parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    """The whole program's, and each command's."""
    parser = ArgumentParser(prog="ibtlstat", description="Show what ibtl knows of RDMA devices.",
                            epilog=EPILOG, parents=[common_options()], allow_abbrev=False,
                            formatter_class=RawDescriptionHelpFormatter)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    for name, (run, summary) in COMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary,
                                        parents=[common_options()], allow_abbrev=False)
        command.set_defaults(run=run, gid=None, pkey=None, full=False)
        if name == "find-gid":
            command.add_argument("gid", type=GID, metavar="GID")
        if name == "find-pkey":
            command.add_argument("pkey", type=PKEY, metavar="PKEY",
                                 help="in hex; its membership bit is ignored")
        if name == "wait":
            add_wait_options(command)
        if name in ("find-pkey", "wait"):
            command.add_argument("--full", action="store_true", help="only as a full member")
        command.add_argument("hca", nargs="?", metavar="HCA", help="only this HCA")
    return parser, subparsers.choices


def parse_arguments(words: list[str]) -> Namespace:
    """The options that all commands share may stand anywhere, and "ports" may be left out."""
    shared = common_options()
    shared.prog = "ibtlstat"
    args, rest = shared.parse_known_args(words, Namespace(json=False, version=False,
                                                          sysfs=Path("/sys/class/ibtl")))
    program, parsers = make_parsers()
    if rest[:1] in (["-h"], ["--help"]):
        program.parse_args(rest)
    if args.version:
        args.run = show_versions
        return args
    command = rest.pop(0) if rest and rest[0] in COMMANDS else "ports"
    return parsers[command].parse_intermixed_args(rest, args)


def run(args: Namespace) -> int:
    try:
        args.run(args)
    except commands.NotFound as error:
        if args.json:
            print("[]", flush=True)
        print(f"ibtlstat: {error}", file=sys.stderr)
        return NOT_FOUND
    return 0


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return run(parse_arguments(sys.argv[1:]))
    except (Unreadable, OSError) as error:
        print(f"ibtlstat: {error}", file=sys.stderr)
        # If it was the output that failed, Python would try it again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return UNREADABLE
