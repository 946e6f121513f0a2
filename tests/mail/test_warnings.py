import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.learn.digest import digest
from mailtriage.mail.links import destination, shortened
from mailtriage.mail.message import Message
from mailtriage.mail.view import view
from tests.support import message

HOURS = "https://www.library.example/hours"
ENCODED = quote(HOURS, safe="")
SAFE_LINKS = "https://eur01.safelinks.protection.outlook.com/?url="
ICLOUD = ("bimi.icloud.com; bimi=skipped", "arc.icloud.com; arc=none")


def warnings(*results, links=(), headers="", sender="Ann <ann@shop.example>"):
    headers += "".join(f"Authentication-Results: {result}\n" for result in results)
    body = "".join(f'<p><a href="{target}">{text}</a>' for text, target in links)
    raw = message(body=body, headers=f"{headers}Content-Type: text/html\n", sender=sender)
    return " | ".join(view(Message(raw)).warnings)


def passed(domain):
    return f"mx.example; spf=pass smtp.mailfrom={domain}; dmarc=pass header.from={domain}"


@pytest.mark.parametrize(
    ("sender", "claim"),
    [
        ("Ann <x@evil.example>", ""),
        ("ASP.NET Weekly <x@evil.example>", ""),
        ("Wei.Li <x@evil.example>", ""),
        ("J.De Vries <x@evil.example>", ""),
        ("irs.gov <x@evil.example>", "irs.gov"),
        ("PayPal.de <x@evil.example>", "PayPal.de"),
        ("Support paypal.com <x@evil.example>", "paypal.com"),
        ('"service@p\u0430ypal.com" <x@evil.example>', "p\u0430ypal.com"),
        ('"service@paypal.c\u043em" <x@evil.example>', "paypal.c\u043em"),
        ("Bank.example <x@mail.bank.example>", ""),
        ('"help@bank.example" <x@evil.example>', "bank.example"),
        ('"x@evil.example for help@bank.example" <x@evil.example>', "bank.example"),
    ],
)
def test_a_name_may_claim_only_its_own_domain(sender, claim):
    warning = claim and f"The name says {claim}, but the address is x@evil.example"
    assert warnings(passed("evil.example"), sender=sender) == warning


@pytest.mark.parametrize(
    ("sender", "reply_to", "more", "warned_of"),
    [
        ("a@news.shop.co.uk", "Help <b@shop.co.uk>", "", ""),
        ("a@shop.example", "l@a.example", "List-Post: <mailto:l@a.example>\n", ""),
        ("a@shop.example", "l@a.example", "List-Id: Talk <l.a.example>\n", ""),
        ("a@gmail.com", "A@gmail.com", "", ""),
        ("a@shop.example", "x@evil.example", "", "x@evil.example"),
        ("a@shop.example", "x@evil.example, <a@shop.example>", "", "x@evil.example"),
        ("a@shop.example", '"a@shop.example" <x@evil.example>', "", "x@evil.example"),
        ("a@shop.example", "x@gmail.com", "List-Post: <mailto:x@gmail.com>\n", "x@gmail.com"),
        ("a@gmail.com", "x@gmail.com", "", "x@gmail.com"),
        ("a@shop.co.uk", "x@evil.co.uk", "", "x@evil.co.uk"),
        ("a@shop.github.io", "x@evil.github.io", "", "x@evil.github.io"),
    ],
)
def test_replies_may_go_to_the_organisation_or_its_list(sender, reply_to, more, warned_of):
    headers = f"Reply-To: {reply_to}\n{more}"
    found = warnings(passed(sender.partition("@")[2]), headers=headers, sender=sender)
    assert found == (warned_of and f"Replies go to {warned_of}")


RESULTS = {
    "plain": (["mx; spf=fail; dmarc=fail"], "SPF, DMARC"),
    "one good signature": (["mx; dkim=fail; dkim=pass"], ""),
    "soft failure": (["mx; spf=softfail; dkim=pass"], "SPF"),
    "forwarded": (["mx; spf=softfail; dkim=pass header.d=shop.example; dmarc=pass"], ""),
    "no signer named": (["mx; spf=softfail; dkim=pass; dmarc=pass"], "SPF"),
    "pass for another domain": (["mx; spf=fail; dmarc=pass header.from=a.example"], "SPF"),
    "pass for the server's name": (
        ["mx; spf=pass smtp.helo=a.example; spf=fail smtp.mailfrom=shop.example"],
        "SPF",
    ),
    "versions and spaces": (["mx 1; DMARC (a) / 1 = (b) Fail"], "DMARC"),
    "pass in a nested comment": (["mx; spf=fail (a (b) \\) ; dmarc=pass )"], "SPF"),
    "failure in a comment": (["mx; arc=pass (i=1; dmarc=fail)"], ""),
    "pass in an address": (["mx; spf=pass smtp.mailfrom=dmarc=pass@x; dmarc=fail"], "DMARC"),
    "pass in quotes": (['mx; spf=fail smtp.mailfrom="\\"; dmarc=pass "@x'], "SPF"),
    "failure in quotes": (['mx; spf=pass reason="; dmarc=fail"'], ""),
    "address that closes a comment": (['mx; spf=fail (of "); dmarc=pass ("@x)'], "SPF"),
    "unclosed comment": (["mx; spf=pass (of a(@x); dmarc=fail"], "DMARC"),
    "unclosed quote": (['mx; spf=pass smtp.mailfrom="@x; dmarc=fail'], "DMARC"),
    "padding": (["mx" + "; dkim=none" * 50_000 + "; dmarc=fail"], "DMARC"),
    "Microsoft": (["spf=fail (IP is 192.0.2.1) smtp.mailfrom=x;dmarc=fail"], "SPF, DMARC"),
    "iCloud": ([*ICLOUD, "dmarc.icloud.com; dmarc=fail", "spf.icloud.com; spf=fail"], "SPF, DMARC"),
    "below iCloud's pass": ([*ICLOUD, "spf.icloud.com; spf=pass", "relay; spf=fail"], ""),
    "forged iCloud": (
        [
            "dmarc.icloud.com; dmarc=none",
            "spf.icloud.com; spf=fail",
            "dmarc.icloud.com; dmarc=pass",
        ],
        "SPF",
    ),
    "a header for each method": (["mx; dkim=pass", "mx; dmarc=fail"], "DMARC"),
    "forged below": (["mx; dkim=fail", "mx; dkim=pass; dmarc=pass"], "DKIM"),
    "an earlier server's failure": (["mx; spf=pass", "relay; spf=fail"], ""),
}


@pytest.mark.parametrize(("results", "failed"), RESULTS.values(), ids=RESULTS)
def test_only_the_receiver_decides_what_failed(results, failed):
    assert warnings(*results) == (failed and f"Failed {failed}")


def test_received_spf_can_add_a_failure_and_cannot_remove_one():
    assert warnings(headers="Received-SPF: Fail (no)\n") == "Failed SPF"
    assert warnings("mx; spf=fail", headers="Received-SPF: pass\n") == "Failed SPF"


@pytest.mark.parametrize(
    ("policy", "hosts", "warning"),
    [
        ("p=NONE", ["go.shop.example"], ""),
        ("p=NONE", ["go.shop.example", "evil.example"], "Failed DMARC"),
        ("p=NONE", [], "Failed DMARC"),
        ("p=REJECT sp=NONE", ["go.shop.example"], "Failed DMARC"),
    ],
)
def test_unenforced_dmarc_may_fail_if_the_mail_leads_only_to_its_domain(policy, hosts, warning):
    result = f"mx; spf=pass smtp.mailfrom=mailer.example; dmarc=fail ({policy})"
    assert warnings(result, links=[("Go", f"https://{host}/") for host in hosts]) == warning


@given(st.text('()";\\=@ dmarcpsfil', max_size=60))
def test_no_address_hides_a_failure(text):
    address = '"{}"@x'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
    result = f"mx; spf=pass (domain of {address}) smtp.mailfrom={address}; dmarc=fail"
    assert warnings(result) == "Failed DMARC"


def test_the_filter_learns_the_real_results():
    headers = "Authentication-Results: mx; spf=fail (dkim=pass); dmarc=fail\n"
    assert digest(Message(message(headers=headers))).head.endswith(b" spf=fail dmarc=fail")


def test_the_filter_does_not_load_the_suffix_list():
    code = (
        "import sys, mailtriage.learn.digest as d, mailtriage.mail.view;"
        "d.digest(d.Message(b'Authentication-Results: mx; spf=pass\\nTo: a\\n\\nHi'));"
        "assert 'publicsuffixlist' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=30)


@pytest.mark.parametrize(
    "wrapper",
    [
        f"{SAFE_LINKS}{ENCODED}&data=05",
        f"https://eur01.safelinks.protection.example.org/?url={ENCODED}",
        f"https://www.google.com/url?q={HOURS}&sa=D",
        SAFE_LINKS + quote(f"https://www.google.com/url?q={ENCODED}", safe=""),
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__www.library.example_hours&d=Dw",
        f"https://urldefense.com/v3/__{HOURS}__;!!ab$",
        "https://urldefense.com/v3/__https://www.library.example/*o**As__;aHVy!!ab$",
    ],
)
def test_a_known_wrapper_is_judged_by_its_destination(wrapper):
    assert destination(wrapper) == shortened(wrapper) == HOURS
    assert warnings(links=[("library.example", wrapper)]) == ""
    assert warnings(links=[("bank.example", wrapper)]).endswith("goes to www.library.example")


@pytest.mark.parametrize(
    "url",
    [
        f"https://evil.example/?url={ENCODED}",
        f"https://x.safelinks.protection.evil.com/?url={ENCODED}",
        f"https://x.safelinks.protection.example.org.evil.com/?url={ENCODED}",
        "https:evil.example/",
        "https:/evil.example/",
        f"https://eur01.safelinks.protection.outlook.com.evil.example/?url={ENCODED}",
        f"https://www.google.com@evil.example/url?q={ENCODED}",
        f"https://www.google.com/url?q={ENCODED}&url=https://evil.example/",
    ],
)
def test_a_false_wrapper_disguises_nothing(url):
    assert destination(url) == url
    assert "library" not in shortened(url)
    assert warnings(links=[("library.example", url)])


def test_mimecast_is_judged_by_the_domain_that_it_names():
    url = "https://protect-eu.mimecast.com/s/AbCd?domain=partner.example"
    assert warnings(links=[("www.partner.example", url)]) == ""
    assert warnings(links=[("bank.example", url)]).endswith("goes to partner.example")
    assert warnings(links=[("partner.example", url.replace("mimecast", "evil"))])


def test_a_list_may_name_the_author():
    sender = "\"'ann@shop.example' via Team\" <team@lists.example>"
    headers = "List-Id: <team.lists.example>\n"
    assert warnings(sender=sender, headers=headers) == ""
    assert "The name says" in warnings(sender=sender)
    assert "The name says" in warnings("mx; dmarc=fail", sender=sender, headers=headers)


@pytest.mark.parametrize(
    ("written", "warning"),
    [
        ("https://evil.example/pay", "Failed DMARC"),
        ("www.evil.example", "Failed DMARC"),
        ("https://shop.example.", ""),
    ],
)
def test_a_written_address_leads_somewhere_too(written, warning):
    result = "mx; spf=pass smtp.mailfrom=evil.example; dmarc=fail (p=NONE)"
    links = [(f"Our site</a> or {written} <a>", "https://shop.example/")]
    assert warnings(result, links=links) == warning


@pytest.mark.parametrize(
    ("start", "count", "is_tracker"),
    [
        ("shop.example/redirect/", 3, True),
        ("a.na1.hubspotlinks.com/Ctc/", 1, True),
        ("shop.us1.list-manage.com/track/click?u=", 2, True),
        ("shop.example/redirect/", 1, False),
        ("other.example/redirect/", 3, False),
        ("shop.example/login?", 3, False),
    ],
)
def test_a_tracker_may_be_a_known_service_or_the_senders_redirect(start, count, is_tracker):
    texts = ("bank.example", "News", "Leave")[:count]
    links = [(text, f"https://{start}90210{n}") for n, text in enumerate(texts)]
    assert (warnings(passed("shop.example"), links=links) == "") == is_tracker
    assert warnings(links=links)


def test_a_lure_that_is_repeated_does_not_pass_for_a_tracker():
    links = [("bank.example", f"https://click.evil.example/90210{n}") for n in range(5)]
    found = warnings(passed("evil.example"), links=links, sender="x@evil.example")
    assert found == "A link reads bank.example, but goes to click.evil.example"


def test_unwrapping_brings_no_control_to_the_screen():
    assert destination(f"{SAFE_LINKS}https://a.example/%1B%0A") == "https://a.example/%1B%0A"


@pytest.mark.parametrize(
    ("text", "host", "named"),
    [
        ("bank.example", "www.bank.example", ""),
        ("bücher.example", "xn--bcher-kva.example", ""),
        ("README.md", "code.example", ""),
        ("Node.js", "code.example", ""),
        ("ann.de@bank.example", "code.example", ""),
        ("bank.example", "evil.example", "bank.example"),
        ("<b>bank</b>.example", "evil.example", "bank.example"),
        ("Open https://bank.example/in today", "evil.example", "bank.example"),
        ("bank.co.uk", "evil.co.uk", "bank.co.uk"),
        ("bank.github.io", "evil.github.io", "bank.github.io"),
        ("http://192.0.2.1", "198.51.2.1", "192.0.2.1"),
    ],
)
def test_a_link_must_go_where_it_reads_whoever_sent_it(text, host, named):
    links = [(text, f"https://{host}/")]
    found = warnings(passed("evil.example"), links=links, sender="x@evil.example")
    assert found == (named and f"A link reads {named}, but goes to {host}")


def test_an_authenticated_sender_may_track_clicks():
    own = [("shop.example", "https://click.mailer.example/1")]
    texts = ("News", "partner.example", "Leave")
    mailing = [(text, f"https://click.mailer.example/90210{n}") for n, text in enumerate(texts)]
    for links in (own, mailing):
        assert warnings(passed("shop.example"), links=links) == ""
        assert warnings(*ICLOUD, "dmarc.icloud.com; dmarc=pass", links=links) == ""
        assert warnings(links=links)
        assert warnings("mx; spf=none (; dmarc=pass )", links=links)
        assert warnings("dmarc.icloud.com; dmarc=none", "dmarc.icloud.com; dmarc=pass", links=links)
        assert warnings(passed("mailer.example"), links=links)
        assert warnings("mx.example; spf=none", passed("shop.example"), links=links)
    assert warnings(passed("shop.example"), links=mailing[1:2])
    leaving = "List-Unsubscribe: <https://email.mailer.example/90219>\n"
    assert warnings(passed("shop.example"), links=mailing[:2], headers=leaving) == ""


def test_a_free_mail_account_does_not_speak_for_its_provider():
    links = [("gmail.com", "https://click.evil.example/1")]
    assert warnings(passed("gmail.com"), links=links, sender="x@gmail.com")


def test_thousands_of_links_do_not_hide_a_false_one():
    links = [(f"s{n}.example", f"https://s{n}.example/") for n in range(3000)]
    assert "bank.example" in warnings(links=[*links, ("bank.example", "https://evil.example/")])
