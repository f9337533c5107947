"""Phones post jobs, and the node's solver gives each its share.

Most solvers weigh the jobs of a slot against each other. Those that need only the queue answer as a
job arrives, in the web process, so that no phone waits for a slot.
"""

from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from crowdveil.campaigns.models import Reading
from crowdveil.core.problems import Code, Problem
from crowdveil.edge import capacity
from crowdveil.edge.models import Classifier, EdgeJob, Node, Slot
from crowdveil.edge.nodes import solver_names, wake, working_classifier
from crowdveil.forms.structure import opened
from offloading.binary import rules
from offloading.binary.problem import Jobs
from offloading.columns import Floats
from offloading.game.problem import Game, divide
from offloading.link import ROUND_TRIP_SECONDS, bytes_per_second
from offloading.solvers import BINARY, GAME

State = EdgeJob.State
Share = tuple[int, bool | None]  # an allowance of bytes and, from a binary solver, its yes or no

ON_ARRIVAL = {
    "greedy": rules.greedy,
    "all-local": rules.all_local,
    "all-offload": rules.all_offload,
}
SLOT_SECONDS = 0.25
PATIENCE_SECONDS = 3.0  # a phone waits this long for its share, then computes locally
COMPUTE_WATTS, TRANSMIT_WATTS = 2.0, 0.2  # nominal: phones report neither


def slot_seconds(node: Node) -> float:
    return 0 if node.solver in ON_ARRIVAL else SLOT_SECONDS


def post_job(
    *,
    node: Node,
    reading: Reading,
    field: str,
    size: int,
    bandwidth_kbps: int,
    local_ms: int,
    cut: int | None = None,
) -> EdgeJob:
    """Gives a job its share, or adds it to the next slot. A repeat gets the job as it now stands.

    A phone that has run more stages since it was given a share may ask again, for the later `cut`.
    """
    require_field(reading, field)
    classifier = working_classifier(node)
    job = EdgeJob.objects.filter(reading=reading, field=field).defer("activations").first()
    if job and not (job.state == State.DECIDED and (cut or 0) > job.asked_at):
        return job
    work = capacity.work_for(node, classifier, size, cut)
    ask = {"size": size, "work": work, "asked_at": cut or 0, "posted_at": timezone.now()}
    facts = {"bandwidth_kbps": bandwidth_kbps, "local_ms": local_ms}
    if node.solver in ON_ARRIVAL:
        ((allowance, offload),) = _shares(node, classifier, [EdgeJob(**ask, **facts)])
        ask |= {"state": State.DECIDED, "allowance": allowance, "offload": offload}
    else:
        ask |= {"state": State.WAITING, "allowance": None, "offload": None, **facts}
    if job:
        EdgeJob.objects.filter(pk=job.pk, state=State.DECIDED).update(**ask)
    else:
        defaults = {"node": node, **ask}
        job, _ = EdgeJob.objects.get_or_create(reading=reading, field=field, defaults=defaults)
    if ask["state"] == State.WAITING:
        _open_slot(node)
    return job


def _open_slot(node: Node) -> None:
    now = timezone.now()
    between_slots = Node.objects.filter(pk=node.pk, slot_ends_at__lte=now)
    if between_slots.update(slot_ends_at=now + timedelta(seconds=SLOT_SECONDS)):
        wake("solve_slot", node, delay=SLOT_SECONDS)


def require_field(reading: Reading, field: str) -> None:
    if not any(entry["key"] == field for entry in opened(reading.form.fields)):
        raise Problem(Code.NOT_FOUND, "The reading's form has no such field.")


def solve_slot(node: Node) -> Slot | None:
    """Shares the node among the waiting jobs.

    If the solver fails, the slot records why and every phone is told to compute locally.
    """
    waiting = node.jobs.filter(state=State.WAITING)
    still_listening = timezone.now() - timedelta(seconds=PATIENCE_SECONDS)
    jobs = list(waiting.filter(posted_at__gte=still_listening).order_by("pk"))
    if not jobs:
        return None
    slot = Slot(node=node, solver=node.solver)
    try:
        shares = _shares(node, working_classifier(node), jobs)
    except ValueError as error:
        slot.error, shares = str(error)[:500], [(0, None)] * len(jobs)

    by_share: dict[Share, list[int]] = {}
    for job, share in zip(jobs, shares, strict=True):
        by_share.setdefault(share, []).append(job.pk)
    with transaction.atomic():
        for (allowance, offload), keys in by_share.items():
            # Only if still waiting: the phone may have given up, or another worker been quicker.
            waiting.filter(pk__in=keys).update(
                state=State.DECIDED,
                allowance=allowance,
                offload=offload,
                bandwidth_kbps=None,
                local_ms=None,
            )
        slot.save()
    return slot


def _shares(node: Node, classifier: Classifier | None, jobs: list[EdgeJob]) -> list[Share]:
    facts = np.array(
        [(job.size, job.bandwidth_kbps, job.local_ms, job.work) for job in jobs], float
    )
    size, bandwidth = facts[:, 0].clip(min=1), facts[:, 1] * bytes_per_second(1)
    local, work, seed = facts[:, 2] / 1000, facts[:, 3], jobs[0].pk or 0
    # What is left of the node's backlog when an upload arrives delays it, as a slower link would.
    queueing = capacity.backlog(node) - ROUND_TRIP_SECONDS - divide(size, bandwidth)
    if queueing.max() > 0:
        bandwidth /= 1 + bandwidth * queueing.clip(min=0) * capacity.crowding(node) / size
    if node.solver in ON_ARRIVAL or node.solver in solver_names()["binary"]:
        problem = _binary_jobs(size, bandwidth, local, work)
        answers = BINARY.solve(ON_ARRIVAL.get(node.solver, node.solver), problem, seed).tolist()
        return [(job.size * yes, yes) for job, yes in zip(jobs, answers, strict=True)]
    game = _game(capacity.bytes_per_second(node, classifier), size, bandwidth, local)
    uploads = GAME.solve(node.solver, game, seed)
    return [(min(job.size, round(x)), None) for job, x in zip(jobs, uploads, strict=True)]


def _game(capacity: float, size: Floats, bandwidth: Floats, local: Floats) -> Game:
    """Costs are seconds, net of computing locally.

    A byte uploaded costs the time for which it holds up the slot's other jobs, and whatever its own
    phone loses by it. The whole node is worth as many local runs as there are jobs. Like phones
    then upload, in all, what the node can process while one of them would compute alone.
    """
    own_loss = np.maximum(divide(size, bandwidth) + size / capacity - local, 0) / size
    return Game.of(
        capacity,
        data=size,
        bandwidth=bandwidth,
        transmit_cost=bandwidth * (own_loss + (len(size) - 1) / capacity),
        local_cost=0,
        weight=local * len(size) / capacity,
        local_speed=size / local,
    )


def _binary_jobs(size: Floats, bandwidth: Floats, local: Floats, work: Floats) -> Jobs:
    return Jobs.of(
        data=size,
        bandwidth=bandwidth,
        local_time=local,
        local_energy=COMPUTE_WATTS * local,
        transmit_power=TRANSMIT_WATTS,
        edge_time=work,
    )
