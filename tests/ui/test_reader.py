from tests.support import message, write_mbox
from tests.ui.driving import running

TRACKED = "https://click.example.com/" + "a1b2c3" * 15
NEWSLETTER = f"""
<div style="display:none">Preview text</div>
<a href="{TRACKED}"><img alt="Image" width="600" src="https://img.example.com/top.png"></a>
<h1>Spring news</h1>
<p>The <b>bulbs</b> are <i>in</i>. <a href="{TRACKED}">Order now</a></p>
<ul><li>Tulips, which flower in April and like a sunny bed
that drains well after the winter rain</ul>
<blockquote>Best bulbs ever</blockquote>
<p>{"More words. " * 20}</p>
"""


def style_of(person, word):
    strips = person.app.screen._compositor.render_strips()
    return next(segment.style for strip in strips for segment in strip if segment.text == word)


async def test_a_newsletter_shows_its_own_words_and_its_links_behind_a_key(home, tmp_path):
    raw = message("News", NEWSLETTER, headers="Content-Type: text/html\n")
    async with running(home, write_mbox(tmp_path / "mail", [raw])) as person:
        rows = [row[2:-2].rstrip() for row in person.screen().split("\n")]
        start = rows.index("Spring news")
        assert set(rows[start - 1]) == {"─"}
        assert rows[start + 2 : start + 8] == [
            "The bulbs are in. Order now»",
            "",
            "• Tulips, which flower in April and like a sunny bed that drains well after",
            "  the winter rain",
            "",
            "│ Best bulbs ever",
        ]
        assert style_of(person, "Spring news").bold
        assert style_of(person, "bulbs").bold
        assert style_of(person, "in").italic
        assert style_of(person, "Order now").underline
        assert "click.example.com" not in person.screen()
        await person.press("t")
        await person.sees("https://click.example.com/a1b2c3")


async def test_a_setting_that_uses_the_key_for_targets_still_works(home, maildir):
    async with running(home, maildir, keys={"spam": "t"}) as person:
        await person.press("t")
        assert list(person.labels.values()) == ["spam"]
