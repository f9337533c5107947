"""The planner beside PyVRP, OR-Tools and VROOM, one at a time on one core."""

from benchmarks.planner.crowded import crowded
from benchmarks.planner.scale import command, deadline, scale
from benchmarks.planner.static import curve, minute, static
from benchmarks.planner.toptw import toptw

PARTS = {
    "static": static,
    "minute": minute,
    "curve": curve,
    "crowded": crowded,
    "toptw": toptw,
    "scale": scale,
    "deadline": deadline,
    "command": command,
}
