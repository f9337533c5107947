"""Works out which site each row is, and how the rows change the sites that are stored.

A site's key is its id or else its place and name. It never changes, as tasks' keys hold it.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from django.db.models import QuerySet

from crowdveil.campaigns.attributes import names_of
from crowdveil.campaigns.models import Campaign
from crowdveil.core.db.bulk import IDS_PER_QUERY, Row
from crowdveil.core.problems import Code, Problem
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.limits import MAX_COLUMNS
from crowdveil.pointfiles.tasks import TaskRows

SAME_PLACE_DEGREES = 1e-4  # about ten metres: a spreadsheet may round coordinates when it saves
DETAILS = ("name", "instructions", "attributes")
EXAMPLES = 3

Place = tuple[float, float]


@dataclass
class SitePlan:
    keys: list[str] = field(default_factory=list)  # of each row
    new: dict[str, int] = field(default_factory=dict)  # the first row of each key
    shared: dict[str, list[int]] = field(default_factory=dict)  # the rows of keys that have several
    moved: int = 0  # rows whose id belongs to a site somewhere else
    updates: dict[str, dict[str, Any]] = field(default_factory=dict)  # all DETAILS, by key
    # The keys of stored sites, by the detail that changes.
    changed_keys: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    kept_instructions: int = 0  # stored sites whose own come before the terms'
    merged: int = 0  # sites whose rows give different details
    attribute_names: list[str] = field(default_factory=list)  # that are new to the campaign

    @property
    def changed(self) -> Counter[str]:
        return Counter({detail: len(keys) for detail, keys in self.changed_keys.items()})

    def details(self, rows: TaskRows, row: int) -> dict[str, Any]:
        """Returns what the rows say of a row's site. Where they differ, it gets every value."""
        if not (same := self.shared.get(self.keys[row])):
            attributes = {name: cells[row] for name, cells in rows.attributes.items()}
            return {
                "name": rows.names[row],
                "instructions": rows.instructions[row],
                "attributes": attributes,
            }

        def text(cells: list[Any], longest: int | None = None) -> Any:
            values = dict.fromkeys(cells[at] for at in same if cells[at] is not None)
            return "; ".join(filter(None, values))[:longest] if values else None

        return {
            "name": text(rows.names, 200) if rows.ids[row] else rows.names[row],
            "instructions": text(rows.instructions, 2000),
            "attributes": {name: text(cells) for name, cells in rows.attributes.items()},
        }


def plan_sites(
    campaign: Campaign,
    rows: TaskRows,
    instructions: str,
    left_out: Container[int],
    whole_list: bool,
) -> SitePlan:
    """Matches rows to sites. In a `whole_list`, a site with no id is known by its place alone."""
    plan = SitePlan()
    match_sites(campaign, rows, plan, whole_list)
    first_rows: dict[str, int] = {}
    for row, key in enumerate(plan.keys):
        if row not in left_out and (first := first_rows.setdefault(key, row)) != row:
            plan.shared.setdefault(key, [first]).append(row)
    columns = [
        [x.casefold() for x in rows.names] if plan.shared else [],
        rows.instructions,
        *rows.attributes.values(),
    ]
    plan.merged = sum(
        any(len({cells[row] or "" for row in same} - {""}) > 1 for cells in columns)
        for same in plan.shared.values()
    )
    old = [key for key in first_rows if key not in plan.new]
    stored = with_keys(campaign.sites.all(), old).values_list("key", *DETAILS)
    for key, *details in stored.iterator(10_000):
        if key in first_rows:
            site = dict(zip(DETAILS, details, strict=True))
            update_site(plan, key, site, plan.details(rows, first_rows[key]), instructions)
    if filled := [name for name, cells in rows.attributes.items() if any(cells)]:
        known = set(names_of(campaign))
        plan.attribute_names = [name for name in filled if name not in known]
        if len(known) + len(plan.attribute_names) > MAX_COLUMNS:
            cause = f"A campaign's sites can have at most {MAX_COLUMNS:,} different attributes."
            raise Problem(Code.INVALID, cause, field="attributes")
    return plan


def match_sites(campaign: Campaign, rows: TaskRows, plan: SitePlan, whole_list: bool) -> None:
    spots = list(zip(rows.lat.tolist(), rows.lon.tolist(), strict=True))
    keys = [
        own or key_without_id(place, name)
        for own, name, place in zip(rows.ids, rows.names, spots, strict=True)
    ]
    sites = campaign.sites.all()
    if not whole_list:
        sites = with_keys(sites, chain(keys, map(elsewhere, keys, spots)))
    moved = moved_sites(campaign)
    stored = list(sites.values_list("key", "lat", "lon", "name").iterator(10_000))
    places = {key: (lat, lon) for key, lat, lon, _ in stored}
    if whole_list and stored:
        follow_renaming(rows, keys, spots, stored)
    for row, (key, place) in enumerate(zip(keys, spots, strict=True)):
        if known := next((own for own, at in moved.get(key, ()) if same_place(at, place)), None):
            plan.keys.append(known)
            continue
        if key in places and not same_place(places[key], place):
            key = elsewhere(key, place)
            plan.moved += key not in places
        if key not in places:
            places[key], plan.new[key] = place, row
        plan.keys.append(key)


def moved_sites(campaign: Campaign) -> dict[str, list[tuple[str, Place]]]:
    """Gives the key and each place of every site that was moved, by the keys that a row may have.

    So a row stands for its site whether or not the file has been put right too.
    """
    found = defaultdict(list)
    moved = campaign.sites.exclude(former_places=None)
    for key, name, lat, lon, former in moved.values_list(
        "key", "name", "lat", "lon", "former_places"
    ):
        for place in [(lat, lon), *((old[0], old[1]) for old in former or [])]:
            for row_key in {key, key.partition(" @ ")[0], key_without_id(place, name)}:
                found[row_key].append((key, place))
    return found


def follow_renaming(rows: TaskRows, keys: list[str], spots: list[Place], stored: list[Any]) -> None:
    """Gives a row the key of a stored site with no id that it stands for.

    That is the one at its place with its name or, if neither has a rival there, with another name.
    """
    taken = {key for key, *_ in stored}.intersection(keys)
    unmatched: dict[str, dict[str, str]] = defaultdict(dict)
    for key, lat, lon, name in stored:
        if key not in taken and key.startswith(spot := place_key((lat, lon))):
            unmatched[spot][name.casefold()] = key
    arrivals: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, key in enumerate(keys if unmatched else []):
        if key not in taken and (spot := place_key(spots[row])) in unmatched:
            arrivals[spot][key].append(row)
    for spot, by_key in arrivals.items():
        here = unmatched[spot]
        alone = len(here) == len(by_key) == 1
        for same in by_key.values():
            name = rows.names[same[0]].casefold()
            if alone and not rows.ids[same[0]]:
                name = next(iter(here))
            if key := here.pop(name, None):
                for row in same:
                    keys[row] = key


def update_site(
    plan: SitePlan, key: str, old: dict[str, Any], given: dict[str, Any], instructions: str
) -> None:
    """Plans a stored site's changes.

    An empty cell removes an attribute, but no name. The terms' instructions only fill a gap.
    """
    said = {name: text for name, text in given["attributes"].items() if text is not None}
    new = {
        "name": given["name"] or old["name"],
        "instructions": given["instructions"] or old["instructions"] or instructions,
        "attributes": {name: text for name, text in (old["attributes"] | said).items() if text},
    }
    plan.kept_instructions += bool(
        instructions and not given["instructions"] and new["instructions"] != instructions
    )
    for detail in DETAILS:
        if new[detail] != old[detail]:
            plan.updates[key] = new
            plan.changed_keys[detail].add(key)
            if detail != "instructions" and len(plan.examples[detail]) < EXAMPLES:
                plan.examples[detail].append(change(old, new, detail, key))


def change(old: dict[str, Any], new: dict[str, Any], detail: str, key: str) -> str:
    if detail == "name":
        return f"{quoted(old['name'] or key)} becomes {quoted(new['name'])}"
    before, after = old[detail], new[detail]
    name = next(name for name in after | before if before.get(name) != after.get(name))
    was, now = (quoted(side[name]) if name in side else "nothing" for side in (before, after))
    return f"{name[:40]} at {quoted(new['name'] or key)} from {was} to {now}"


def with_keys(rows: QuerySet[Row], keys: Iterable[str]) -> QuerySet[Row]:
    """Selects at least the rows that have these keys. For many, it is quicker to read them all."""
    some = list(islice(keys, IDS_PER_QUERY + 1))
    return rows.filter(key__in=some) if len(some) <= IDS_PER_QUERY else rows


def key_without_id(place: Place, name: str) -> str:
    return f"{place_key(place)} {name.casefold()}"[:200].strip()


def elsewhere(key: str, place: Place) -> str:
    """Makes a key for an id that a site elsewhere has: two lists may both be numbered from 1."""
    return f"{key[:170]} @ {place_key(place)}"


def place_key(place: Place) -> str:
    return f"{place[0]:z.5f},{place[1]:z.5f}"


def same_place(one: Place, other: Place) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) < SAME_PLACE_DEGREES
