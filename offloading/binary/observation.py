"""What a learner sees at each job's turn. Times are in units of the slot's mean local time."""

import numpy as np
from numpy.typing import NDArray

from offloading.binary.problem import Queue
from offloading.columns import SMALLEST, Floats

FEATURES = 19
HORIZON = 30  # jobs looked ahead to, which keeps a slot's time linear in its jobs


class Observer:
    def __init__(self, queue: Queue, look_ahead: bool = True) -> None:
        self.queue, self.look_ahead = queue, look_ahead
        self.unit = queue.jobs.local_time.mean(axis=1).clip(min=SMALLEST)

    def observe(self) -> NDArray[np.float32]:
        queue, job = self.queue, self.queue.job
        features = np.zeros((FEATURES, len(queue.free)))
        if not queue.remaining:
            return features.T.astype(np.float32)
        finish = job.finish_time(queue.free[:, :1])
        features[:6] = [
            queue.saving(),
            2 * job.edge_time[:, 0],
            2 * (finish[:, 0] - queue.free[:, 0]),  # how long it would take up a server
            queue.free[:, 0],
            queue.free.mean(axis=1),
            queue.free_if_offloaded()[:, 0],
        ] / self.unit
        features[6] = np.minimum(((job.deadline - finish)[:, 0]) / self.unit, 3)
        features[7] = np.minimum(queue.jobs.miss_cost / self.unit, 5) / 3
        features[8] = min(queue.remaining - 1, HORIZON) / 10
        features[9] = 1 / queue.jobs.servers
        if self.look_ahead:
            features[10:] = self.those_behind()
        # Linear near zero and logarithmic beyond, so that no extreme job swamps the network.
        return np.arcsinh(features.T.clip(-100, 100)).astype(np.float32)

    def those_behind(self) -> list[Floats]:
        """What the edge is worth to the slot's later jobs, now and as its queue grows."""
        queue, unit = self.queue, self.unit[:, None]
        later = queue.jobs[:, queue.turn + 1 : queue.turn + 1 + HORIZON]
        local_cost = later.local_cost()

        def savings(server_free: Floats) -> Floats:
            return np.maximum(local_cost - later.offload_cost(server_free), 0) / unit

        now = queue.free.mean(axis=1, keepdims=True)
        pushed = queue.free_if_offloaded().mean(axis=1, keepdims=True)
        at_once, after_this = savings(now), savings(pushed)
        work = later.edge_time / (unit * later.servers)
        # The wait of each, if all before it that gain much from the edge went there.
        keen = work * (at_once > 0.5)
        ahead = (keen.cumsum(axis=1) - keen) * unit
        in_turn, in_turn_after_this = savings(now + ahead), savings(pushed + ahead)
        summed = [
            at_once / 4,
            at_once - after_this,
            in_turn / 4,
            in_turn - in_turn_after_this,
            (in_turn > 0) / 4,
            work * (at_once > 0),
            keen,
            work * (at_once > 2),
            (at_once > 2) / 2,
        ]
        return [feature.sum(axis=1) for feature in summed]
