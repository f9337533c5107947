"""Every feature, through each interface that users call, on a small input and on a large one."""

from functools import partial

from benchmarks.breadth.commands import commands, helps
from benchmarks.breadth.library import library
from benchmarks.breadth.server import server

PARTS = {
    "help": helps,
    "commands": commands,
    "library": library,
    "sqlite": partial(server, database="SQLite"),
    "postgres": partial(server, database="PostgreSQL"),
}
