"""The manual's links, pictures, command lines and options."""

import re
import shlex
from argparse import _SubParsersAction
from pathlib import Path

import pytest

from SpineUSGuideLogic.cli.arguments import build_parser

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("Docs/*.md"))]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / file).resolve() if file else page, anchor


def options(parser):
    for action in parser._actions:
        yield from action.option_strings
        for command in action.choices.values() if isinstance(action, _SubParsersAction) else ():
            yield from options(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_command_line_is_one_that_the_command_takes():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^spineusguide (.+?)&?$", text.replace("HOST:PORT", "localhost:18944"), re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        build_parser().parse_args(shlex.split(line, comments=True))


def test_every_option_that_a_sentence_names_exists():
    """The changelog also names those that are gone."""
    text = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    named = set(re.findall(r"(?<=[` ])--[a-z-]+", " ".join(re.findall(r"`(?!python)[^`\n]+`", text))))
    assert "--spacing" in named
    assert named - set(options(build_parser())) == set()


def test_every_page_and_picture_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert set(ROOT.glob("Docs/**/*.*")) - linked == set()
