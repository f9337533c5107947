"""Whatever the manual points to exists."""

import re
import shlex
from argparse import ArgumentParser
from importlib import import_module

import pytest
from django.core.management import get_commands

from crowdveil.cli import COMMANDS
from tests.docs.manual import PAGES, ROOT, examples, prose

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def links(page):
    """Each as a file and the heading in it, if any."""
    targets = (target.partition("#") for target in re.findall(r"\]\(([^):]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, part) for path, _, part in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for file, heading in links(page):
        assert file.exists()
        assert not heading or heading in anchors(file)


def test_every_page_is_listed_and_every_image_is_shown():
    indexes = ROOT / "README.md", ROOT / "docs" / "benchmarks.md"
    assert set(PAGES[1:]) <= {file for index in indexes for file, _ in links(index)}
    shown = {file for page in PAGES for file, _ in links(page)}
    assert set((ROOT / "docs" / "images").iterdir()) <= shown


@every_page
def test_commands_take_the_options_that_are_shown(page):
    for line in re.findall(r"^\./run (.*)", "".join(examples(page, "sh")), re.MULTILINE):
        name, *arguments = shlex.split(re.split(r" [|<>&]", line)[0], comments=True)
        assert name in COMMANDS or name in get_commands()
        if name in COMMANDS and name != "test":
            parser = ArgumentParser(prog=line, allow_abbrev=False)
            import_module(f"crowdveil.commands.{name.replace('-', '_')}").configure(parser)
            parser.parse_args(arguments)
