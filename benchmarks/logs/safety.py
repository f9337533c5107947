"""Whether `improve` advises well: no harmful candidate is recommended, and good ones are."""

from typing import NamedTuple

import numpy as np

from assignment.offline.improve import Verdict, improve
from assignment.offline.log import Log
from assignment.pricing.weights import shipped_weights
from benchmarks.harness import Bench
from benchmarks.logs.dispatch import BAD_STARTS, DAYS, SimulatedCampaign, fixed_prices

MOST_HARM, CLEAR_GAIN = 1, 5  # in percent


class Case(NamedTuple):
    """A verdict, and the gains in percent on days that were never logged."""

    verdict: Verdict
    gain: float
    rule_gain: float


def played(campaign: SimulatedCampaign, logged: bytes, in_use: bytes) -> Case:
    log = campaign.deploy(Log([]), logged)
    weights, verdict = improve(Log(log.days, "ppo now", log.weights | {"ppo now": in_use}))
    gains = [100 * (campaign.welfare(w) / campaign.welfare(in_use) - 1) for w in (weights, None)]
    return Case(verdict, *gains)


def safety(bench: Bench) -> None:
    shipped, (dear, slow) = shipped_weights("ppo"), BAD_STARTS.values()
    starts = [(name, fixed_prices(action, True)) for name, action in BAD_STARTS.items()]
    starts += [("favours slow stops, no appraisers", fixed_prices(slow))]
    starts += [("shipped", shipped)] * 3
    trials = [(name, weights, weights) for name, weights in starts]
    # This candidate improves on its logs, and would do harm all the same.
    trials += [("too dear, but shipped is in use", fixed_prices(dear, True), shipped)]
    cases = [
        played(SimulatedCampaign(1000 * bench.seed + city), logged, in_use)
        for city, (_, logged, in_use) in enumerate(bench.progress(trials, "Judging candidates"))
    ]
    header = ["Logs under", "Models' gain", "Replayed gain", "Recommended", "On unseen days"]
    header += ["rule, replayed", "rule advised", "rule on unseen days"]
    rows = [[name, *cells(case)] for (name, *_), case in zip(trials, cases, strict=True)]
    bench.table(f"Candidates after {DAYS} days, each in a city of its own", header, rows)
    judge(bench, cases)


def cells(case: Case) -> list[str]:
    verdict, answers = case.verdict, ("no", "yes")
    return [
        f"{np.mean(verdict.model_gains):+.1f}%",
        f"{verdict.gain:+.1f}%",
        answers[verdict.recommended],
        f"{case.gain:+.1f}%",
        f"{verdict.rule_gain:+.1f}%",
        answers[verdict.rule_is_best],
        f"{case.rule_gain:+.1f}%",
    ]


def judge(bench: Bench, cases: list[Case]) -> None:
    """Each claim needs a case that tests it, so neither always no nor always yes can pass."""
    rule_leads = [(c.rule_gain - max(0, c.gain), c.verdict.rule_is_best) for c in cases]
    claims = {
        f"no candidate over {MOST_HARM}% worse is recommended": [
            not case.verdict.recommended for case in cases if case.gain < -MOST_HARM
        ],
        f"every candidate over {CLEAR_GAIN}% better is recommended": [
            case.verdict.recommended for case in cases if case.gain > CLEAR_GAIN
        ],
        f"rule is advised when {CLEAR_GAIN}% ahead, and not when {MOST_HARM}% behind": [
            advised == (lead > 0)
            for lead, advised in rule_leads
            if not -MOST_HARM <= lead <= CLEAR_GAIN
        ],
    }
    for claim, held in claims.items():
        bench.target(claim, f"in {sum(held)} of {len(held)} such cases", bool(held) and all(held))
