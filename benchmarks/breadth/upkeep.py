"""The commands of a server's operator. Django must be set up."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

from django.db import connection
from django_otp.plugins.otp_totp.models import TOTPDevice

from benchmarks.breadth import costs
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.costs import LARGE, Cost
from benchmarks.breadth.rows import Row
from benchmarks.cluster import is_ready
from benchmarks.services import Service, free_port
from crowdveil.campaigns.models import Job

row = partial(Row, "Commands")


def commands(running: RunningCampaign, folder: Path) -> Iterator[Row]:
    """Lists them. They write in the folder, which must be empty."""
    owner, backup = running.campaign.memberships.get(role="owner").user, folder / "backup"

    def reset_second_factor() -> Cost:
        TOTPDevice.objects.create(user=owner)
        return costs.of_command("reset-second-factor", owner.username)

    def back_up() -> Cost:
        Job.objects.all().delete()  # a rollback did not bring back the file of a finished import
        return costs.of_command("backup", backup)

    def restore() -> Cost:
        if not backup.exists():
            back_up()
        empty = {"DATA_DIR": str(folder)}
        if connection.vendor == "postgresql":
            connection.cursor().execute(f"CREATE DATABASE restored{running.scale}")
            server = os.environ["DATABASE_URL"].rpartition("/")[0]
            empty["DATABASE_URL"] = f"{server}/restored{running.scale}"
        return costs.of_command("restore", backup, env=os.environ | empty)

    logs = running.campaign.pk, "--out", folder / "logs"
    yield row("`export-logs`", partial(costs.of_command, "export-logs", *logs))
    yield row("`api-key`", partial(costs.of_command, "api-key", owner.username))
    yield row("`reset-second-factor`", reset_second_factor)
    yield row("`backup`", back_up)
    yield row("`restore`", restore)
    if running.scale == LARGE:  # last, as its rounds and purges are not rolled back
        yield row("`serve`, until it answers", partial(_serve, folder))


def _serve(folder: Path) -> Cost:
    """Times `serve` until it answers. Its memory is that of all its processes by then."""
    port, began = free_port(), perf_counter()
    command = [*costs.CROWDVEIL, "serve", f"--port={port}"]
    with Service(command, folder / "log", is_up=lambda: is_ready(f"http://127.0.0.1:{port}")) as up:
        seconds, family = perf_counter() - began, up.family()
        used = sum(sum(process.cpu_times()[:2]) for process in family)
        return Cost(seconds, used, sum(one.memory_full_info().pss for one in family) / 1e6)
