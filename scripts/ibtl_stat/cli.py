# SPDX-License-Identifier: GPL-2.0-only
"""The command line, messages and exit statuses."""

import os
import signal
import sys
from argparse import (SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace,
                      RawDescriptionHelpFormatter)
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from . import commands
from .selection import NotFound, select
from .sysfs import Unreadable, read_hcas
from .values import (escape, parse_gid, parse_pkey, parse_rate, parse_seconds, parse_subnet,
                     parse_zoned_gid)
from .version import show_versions

NOT_FOUND = 1
UNREADABLE = 3

COMMANDS = {
    "ports": (commands.ports, "list HCAs and ports; the default"),
    "hcas": (commands.devices, "list HCAs, with GUIDs, type and firmware"),
    "limits": (commands.limits, "list each HCA's limits"),
    "sources": (commands.sources, "list where to send from, best first"),
    "gids": (commands.gids, "list GIDs, with address, type and interface"),
    "pkeys": (commands.pkeys, "list P_Keys, with membership"),
    "clients": (commands.clients, "list the clients that have each HCA open, and their modules"),
    "resources": (commands.resources, "count what each client holds on each HCA"),
    "connections": (commands.connections, "list connections, with addresses, state and age"),
    "listeners": (commands.listeners, "list where clients listen for connections"),
    "groups": (commands.groups, "list which module has joined which multicast group"),
    "controllers": (commands.controllers, "list the I/O controllers that each HCA offers"),
    "services": (commands.services, "list the services of those controllers"),
    "find-gid": (commands.gids, "tell which HCA, port and index have a GID or RoCE address"),
    "find-pkey": (commands.pkeys, "tell which HCA, port and index have a partition"),
    "wait": (commands.wait, "wait until a port is usable, with an address or a partition"),
    "watch": (commands.watch, "print changes as they happen"),
    "metrics": (commands.metrics, "print the ports for Prometheus"),
}

# What other tools call their commands.
FOREIGN_COMMANDS = ("dev", "devices", "help", "info", "link", "list", "show", "status", "version")

EPILOG = """\
Each command takes an HCA or a port: mlx5_0, mlx5_0/1, an interface, hcaN or a GUID.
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
ZONED_GID = checked(parse_zoned_gid, "a GID or an IP address")
PKEY = checked(parse_pkey, "a P_Key: 1 to ffff in hex, other than 8000")
PORT = checked(at_least(1, int), "a port: they count from 1")


def common_options() -> ArgumentParser:
    """They have no defaults here, or a command's would overrule one given before it."""
    parser = ArgumentParser(add_help=False, argument_default=SUPPRESS, allow_abbrev=False)
    parser.add_argument("-j", "--json", action="store_true", help="print JSON")
    parser.add_argument("--sysfs", type=Path, metavar="DIR",
                        help="read DIR in place of /sys/class/ibtl")
    parser.add_argument("--version", action="store_true",
                        help="show the loaded and the installed version of ibtl")
    return parser


def add_wait_options(parser: ArgumentParser) -> None:
    parser.epilog = ("All conditions must hold on one port, which must be active and not stale. "
                     "Each may be given several times.")
    parser.add_argument("--active", action="store_true", help="the port is active, as always")
    parser.add_argument("--address", dest="addresses", type=ZONED_GID, action="append", default=[],
                        metavar="GID", help="it has this GID or RoCE address, and that is up")
    parser.add_argument("--any-address", action="store_true",
                        help="it has a RoCE address other than an IPv6 link-local one")
    parser.add_argument("--pkey", dest="pkeys", type=PKEY, action="append", default=[],
                        metavar="PKEY", help="it is in this partition")
    parser.add_argument("--min-rate", dest="min_rates", action="append", default=[], metavar="RATE",
                        type=checked(parse_rate, "a rate with its unit, such as 100G"),
                        help="it runs at least this fast, such as 100G")
    parser.add_argument("--port", dest="ports", type=PORT, action="append", default=[], metavar="N",
                        help="this port must be ready, and no other counts")
    parser.add_argument("--min-ports", action="append", default=[], metavar="N",
                        type=checked(at_least(1, int), "a number of ports, from 1"),
                        help="so many ports must be ready")
    parser.add_argument("--timeout", default=60, metavar="TIME",
                        type=checked(at_least(0, parse_seconds),
                                     "a number of seconds, or a time such as 500ms or 2min"),
                        help="such as 5s; default 60s; inf for no limit")


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument("--subnet", type=checked(parse_subnet, "an IP subnet"),
                        help="only addresses in it, such as 192.0.2.0/24")
    parser.add_argument("--pkey", type=PKEY, help="only in this partition")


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
        if name == "sources":
            add_source_options(command)
        if name in ("find-pkey", "sources", "wait"):
            command.add_argument("--full", action="store_true", help="only as a full member")
        command.add_argument("hca", nargs="?", metavar="HCA", help="only this HCA or port")
        command.add_argument("port", nargs="?", type=PORT, metavar="PORT", help="only this port")
    return parser, subparsers.choices


def names_hca(sysfs: Path, word: str) -> bool:
    with suppress(NotFound, Unreadable, OSError):
        return bool(select(sysfs, read_hcas(sysfs), word))
    return False


def take_command(program: ArgumentParser, sysfs: Path, words: list[str]) -> str:
    """Removes it from the words. Without one, the first word may be an HCA, or a slip."""
    if not words or words[0].startswith("-"):
        return "ports"
    if words[0] in COMMANDS:
        return words.pop(0)

    word = words[0].strip().lower().replace("_", "-")
    # Nearly every name of an HCA has a digit, as hca0 does, and no command has.
    close = [] if any(map(str.isdigit, word)) else get_close_matches(word, [*COMMANDS,
                                                                            *FOREIGN_COMMANDS])
    if not close or names_hca(sysfs, words[0]):
        return "ports"
    if word in COMMANDS:
        del words[0]
        return word
    hint = f"did you mean '{close[0]}'?" if close[0] in COMMANDS else "--help lists them"
    program.error(f"'{escape(words[0])}' is not a command; {hint}")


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
    command = take_command(program, args.sysfs, rest)
    args = parsers[command].parse_intermixed_args(rest, args)
    if args.port:
        args.hca += f"/{args.port}"
    if command == "wait" and args.full and not args.pkeys:
        parsers[command].error("--full needs --pkey, to say of which partition")
    if command == "metrics" and args.json:
        parsers[command].error("metrics has no JSON; the ports command has the same figures")
    return args


def run(args: Namespace) -> int:
    try:
        args.run(args)
    except NotFound as error:
        if args.json:
            print("[]", flush=True)
        print(f"ibtlstat: {error}", file=sys.stderr)
        return NOT_FOUND
    return 0


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # With standard error closed, Python would print errors on standard output.
    sys.stderr = sys.stderr or open(os.devnull, "w")
    try:
        return run(parse_arguments(sys.argv[1:]))
    except (Unreadable, OSError) as error:
        print(f"ibtlstat: {error}", file=sys.stderr)
        # If it was the output that failed, Python would try it again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return UNREADABLE
