"""What prices add at `standard` privacy, in cities and on maps that training never saw."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
import torch

from assignment.intervals import Interval
from assignment.policies import Policy, load_policy
from assignment.policies.learned import PPOPolicy
from assignment.pools import Floats
from assignment.pricing.spaces import STARTING_RULE, STARTING_TRUST
from assignment.scenario import Scenario
from assignment.training.fieldwork import field_campaign
from assignment.training.tuned import starting_weights
from assignment.weeks import unbooked
from benchmarks.days import FIRST_SEED, fixed_days, real_city_days, workers_are_scarce
from benchmarks.harness import Bench, MissingDataError
from benchmarks.policy.baselines import RollingPyVRP, play
from benchmarks.streets.days import given_days
from benchmarks.streets.sites import real_maps

GIVEN_SEEDS = 3  # for each of the data folder's days and weeks, which are few
DRAWN_DAYS, DRAWN_WEEKS = 6, 4  # on each map
SIZES = [(150, 8), (300, 15), (400, 60), (600, 40)]
POLICIES = ("planner", "rule", "imitation", "ppo")
RATIOS = [("rule", "planner"), ("imitation", "planner"), ("ppo", "planner"), ("ppo", "rule")]

Case = tuple[Scenario, int]  # and how many seeds it is played with
Welfare = dict[str, Floats]  # by policy, for each case


def imitation_alone() -> Policy:
    """Rebuilds the policy that PPO started from. It leaves the appraisers as they were."""
    appraisers = PPOPolicy().appraisers
    assert appraisers
    appraisers.trust[:] = torch.from_numpy(STARTING_TRUST)
    torch.manual_seed(0)
    return PPOPolicy(starting_weights(STARTING_RULE, appraisers))


def drawn_on_maps(bench: Bench, days: int, count: int) -> Iterator[Case]:
    for index, path in enumerate(real_maps(bench).values()):
        for number in range(count):
            rng = np.random.default_rng([FIRST_SEED + bench.seed, days, index, number])
            yield field_campaign(rng, days, path), 1


def given(bench: Bench, pattern: str) -> list[Case]:
    return [(case.day, GIVEN_SEEDS) for case in given_days(bench, pattern)]


def welfare_of(bench: Bench, title: str, cases: list[Case]) -> Welfare:
    policies = [imitation_alone() if n == "imitation" else load_policy(n) for n in POLICIES]
    rows = [
        [mean_welfare(bench, day, policy, seeds) for policy in policies]
        for day, seeds in bench.progress(cases, title)
    ]
    return dict(zip(POLICIES, np.transpose(rows), strict=True))


def mean_welfare(bench: Bench, day: Scenario, policy: Policy, seeds: int) -> float:
    first = GIVEN_SEEDS * bench.seed
    return fmean(play(day, policy, first + n, "standard").score.welfare for n in range(seeds))


def ratio(groups: list[Welfare], ours: str, theirs: str) -> Interval:
    return Interval.of_ratios(*(np.concatenate([g[n] for g in groups]) for n in (ours, theirs)))


def report(bench: Bench, cases: dict[str, list[Case]]) -> list[Welfare]:
    for title, own in cases.items():
        if len(own) < 2:
            raise MissingDataError(f"two or more campaigns for the row {title!r}")
    groups = {title: welfare_of(bench, title, own) for title, own in cases.items()}
    bench.table(
        "Welfare at standard privacy, with 95% intervals over campaigns",
        ["Campaigns", *(f"{ours} ÷ {theirs}" for ours, theirs in RATIOS)],
        [
            [f"{title} ({len(group['ppo'])})", *(ratio([group], *pair) for pair in RATIOS)]
            for title, group in groups.items()
        ],
    )
    return list(groups.values())


def beats_rule(bench: Bench, where: str, groups: list[Welfare]) -> None:
    lead = ratio(groups, "ppo", "rule")
    met = lead.mean >= 1.005 and lead.low > 1
    bench.target(f"1.005× rule {where}, with the whole interval above 1", str(lead), met)


def days(bench: Bench) -> None:
    cities = fixed_days(bench) | real_city_days(bench, SIZES)
    cases = {
        "Days of long tasks in real cities": [(day, 1) for day in cities.values()],
        "The data folder's days on streets": given(bench, "days/*/workers.csv"),
        "Days drawn on its maps": list(drawn_on_maps(bench, 1, DRAWN_DAYS)),
    }
    scarce = {title: [c for c in own if workers_are_scarce(c[0])] for title, own in cases.items()}
    groups = report(bench, scarce)
    beats_rule(bench, "on days", groups)
    lead = ratio(groups, "ppo", "planner")
    bench.target("1.03× planner on days with scarce workers", str(lead), lead.mean >= 1.03)


def weeks(bench: Bench) -> None:
    booked = {
        "The data folder's weeks": given(bench, "weeks/*/workers_booked.csv"),
        "Weeks drawn on its maps": list(drawn_on_maps(bench, 7, DRAWN_WEEKS)),
    }
    cases = {f"{t}, unbooked": [(unbooked(w), n) for w, n in own] for t, own in booked.items()}
    groups = report(bench, cases | {f"{title}, booked": own for title, own in booked.items()})
    beats_rule(bench, "on weeks", groups)
    lead = ratio(groups[:2], "ppo", "planner")
    bench.target("1.02× planner on unbooked weeks", str(lead), lead.mean >= 1.02)


def against_pyvrp_on_streets(bench: Bench) -> None:
    welfare, ours = {}, [load_policy(name) for name in ("planner", "rule", "ppo")]
    bench.need_all("streets/days/*/workers.csv")
    for name, _, day in bench.progress(list(given_days(bench, "days/*/workers.csv")), "PyVRP"):
        welfare[name] = [mean_welfare(bench, day, p, 1) for p in (RollingPyVRP(), *ours)]
    rows = [[name, *(f"{value:,.0f}" for value in row)] for name, row in welfare.items()]
    header = ["Day", "Rolling PyVRP", *(policy.name for policy in ours)]
    bench.table("Welfare of a live day on streets, at standard privacy", header, rows)
    peer, *_, ppo = np.transpose(list(welfare.values()))
    lead = Interval.of_ratios(ppo, peer)
    bench.target("1.04× rolling PyVRP with street tables", str(lead), lead.mean >= 1.04)
