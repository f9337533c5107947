"""Runs a network on a phone while the phone talks to the node, so that it never waits idle."""

import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from typing import Self

from numpy.typing import NDArray
from torch import nn

from offloading.split.network import Answer, ExitNetwork


class BackgroundRun:
    """One input's way through all the stages. Leaving the `with` abandons what is left of it.

    `after[k]` comes to hold what enters stage k, or the answer if an earlier head gave one.
    `thread` must have one worker. A simulated phone takes at least `least_seconds` for each stage.
    """

    def __init__(
        self,
        network: ExitNetwork,
        pixels: NDArray,
        thread: ThreadPoolExecutor,
        least_seconds: Sequence[float] | None = None,
    ) -> None:
        self._network, self._abandoned = network, Event()
        self.after: list[Future[Answer | NDArray]] = [Future()]
        self.after[0].set_result(pixels)
        for stage, seconds in enumerate(least_seconds or [0] * len(network.blocks)):
            self.after.append(thread.submit(self._step, stage, self.after[-1], seconds))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._abandoned.set()

    def answer(self) -> Answer:
        answer = self.after[-1].result()
        assert isinstance(answer, Answer)  # the last head always answers
        return answer

    def _step(self, stage: int, before: Future, least_seconds: float) -> Answer | NDArray:
        values, due = before.result(), time.monotonic() + least_seconds
        if isinstance(values, Answer):
            return values
        with ExitStack() as hooks:
            for layer in self._network.modules():
                if isinstance(layer, nn.Conv2d):
                    hooks.enter_context(layer.register_forward_pre_hook(self._stop_if_abandoned))
            outcome = self._network.run(values, stage, stage + 1)
        self._abandoned.wait(due - time.monotonic())
        self._stop_if_abandoned()
        return outcome

    def _stop_if_abandoned(self, *layer_and_inputs: object) -> None:
        if self._abandoned.is_set():
            raise CancelledError
