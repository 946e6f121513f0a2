"""The manual's links lead somewhere, and the commands that it shows can be typed."""

import re
import shlex
from pathlib import Path

import pytest

from mailtriage.cli.commands import mailtriage

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {"", *(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert anchor in anchors(page.parent / name if name else page), (name, anchor)


def test_each_command_that_is_shown_has_the_options_that_it_is_shown_with():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = re.findall(
        r"(?m)(?:^ *|&& )mailtriage ([^#|<>&\n]*)", "\n".join(text.split("```")[1::2])
    )
    assert len(shown) > 30
    for name, *arguments in map(shlex.split, shown):
        if command := mailtriage.commands.get(name):
            command.make_context(name, arguments)
