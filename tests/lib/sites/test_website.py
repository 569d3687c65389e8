import gzip
from contextlib import closing

import pytest

from quoth.base.errors import Forbidden, InvalidInput, Unavailable
from quoth.lib.documents import Document
from quoth.lib.documents.html_source import read_page_or_source
from quoth.lib.documents.site_pages import PageDocument, PageFacts
from quoth.lib.git.server_remote import Network
from quoth.lib.hosts.wire import ServerRules
from quoth.lib.sites import website_crawl
from quoth.lib.sites.opening import open_site, site_url
from tests.support.sites.website import Website


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("quoth.lib.hosts.api.RETRY_SECONDS", 0)
    with Website() as served:
        served.token = None
        yield served


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{link}">next</a>' for link in links)
    return f"<html><head>{head}</head><body><nav>{anchors}</nav><main><p>{text}</p></main></body></html>"


def plain(text):
    return 200, {"Content-Type": "text/plain"}, text.encode()


def redirect(target, status=302):
    return status, {"Location": target}, b""


def crawl(site, known=None, rules=None):
    site.asked.clear()
    with closing(open_site("website", site.url, site.token, rules=rules)) as opened:
        return {each.id: each for each in opened.pages([], known or {}, {})}


def outcome(site, pages):
    return {each.web_url.removeprefix(site.url): each.left_out for each in pages.values()}


def test_robots_noindex_and_sitemaps_are_obeyed(site):
    inner = f"<urlset><url><loc>{site.url}orphan</loc></url><url><loc>{site.origin}/blog</loc></url></urlset>"
    index = f'<sitemapindex xmlns="urn:s"><sitemap><loc>{site.origin}/m.xml.gz</loc></sitemap></sitemapindex>'
    site.replies = {
        "/robots.txt": plain(f"User-agent: *\nDisallow: /docs/private\nSitemap: {site.origin}/maps.xml"),
        "/maps.xml": plain(index),
        "/m.xml.gz": (200, {}, gzip.compress(inner.encode())),
        "/docs/": page("Home.", "private/pay", "draft", "tagged", "other", "last", "door", "logo.png"),
        "/docs/orphan": page("Nothing links here."),
        "/docs/draft": page("Draft.", "behind", head='<meta name="Robots" content="NOINDEX">'),
        "/docs/behind": page("Behind the draft."),
        "/docs/tagged": (200, {"X-Robots-Tag": "quoth: none"}, page("Tagged.", "never").encode()),
        "/docs/other": (200, {"X-Robots-Tag": "googlebot: noindex"}, page("For others.").encode()),
        "/docs/last": page("Last.", "never", head='<meta name="robots" content="nofollow">'),
        "/docs/door": redirect("private/door"),
    }

    pages = crawl(site)

    imported = dict.fromkeys(["", "orphan", "behind", "other", "last"])
    forbidden = dict.fromkeys(["private/pay", "private/door", "draft", "tagged"], "no_robots")
    assert outcome(site, pages) == imported | forbidden
    assert not [
        path for path in site.asked if any(word in path for word in ("private", "never", "blog", "logo"))
    ]
    site.fetched.clear()
    assert crawl(site, pages) == pages
    assert not [address for address in site.fetched if address.startswith(site.url)]


def test_nothing_outside_the_prefix_is_asked_for(site):
    checked = []

    def check(address):
        checked.append(address.port)
        if address.port == elsewhere._server.server_port:
            raise Forbidden("It is not listed.", "")
        return ()

    with Website() as elsewhere:
        links = (
            "../admin",
            "/docs-old/",
            "%2e%2e/admin",
            "..%2fadmin",
            elsewhere.url,
            "away",
            "up",
            "loop",
            "http://[",
        )
        site.replies = {
            "/robots.txt": plain(f"Sitemap: {elsewhere.origin}/sitemap.xml"),
            "/docs/": page("Home.", *links),
            "/docs/away": redirect(elsewhere.url),
            "/docs/up": redirect("/admin"),
            "/docs/loop": redirect("loop"),
        }
        rules = ServerRules(Network(), check)
        refused = dict.fromkeys(["away", "up", "loop"], "refused")
        assert outcome(site, crawl(site, rules=rules)) == {"": None} | refused
        assert not [path for path in site.asked if "admin" in path or "old" in path]

        site.replies["/robots.txt"] = redirect(f"{elsewhere.origin}/robots.txt")
        with pytest.raises(Forbidden):
            crawl(site, rules=rules)
        assert not elsewhere.asked


def test_only_the_sites_own_word_deletes_a_page(site):
    names = ("unlinked", "failing", "locked", "login", "gone", "moved")
    site.replies = {f"/docs/{name}": page(f"About {name}.") for name in names}
    site.replies["/docs/"] = page("Home.", *names)
    first = crawl(site)
    site.replies |= {
        "/docs/": page("Home."),
        "/docs/failing": (500, {}, b""),
        "/docs/locked": (403, {}, b""),
        "/docs/login": "<form><p>Sign in</p><input type=password></form>",
        "/docs/gone": (410, {}, b""),
        "/docs/moved": redirect("new/place", 301),
        "/docs/new/place": page("About moved."),
    }

    second = crawl(site, first)

    kept = dict.fromkeys(["", "unlinked", "failing", "new/place"])
    assert outcome(site, second) == kept | {"locked": "refused", "login": "refused"}
    moved = f"{site.url}moved"
    assert (second[moved].version, second[moved].ancestors) == (first[moved].version, ("new",))

    site.replies |= {"/docs/": page("Home.", "moved", "gone"), "/docs/moved": page("A new page.")}
    assert outcome(site, crawl(site, second)).keys() >= {"moved", "new/place"}
    site.replies["/docs/gone"] = page("Back again.")
    assert "gone" in outcome(site, crawl(site, crawl(site, second)))


def test_frames_indexes_and_copies_are_dropped(site):
    article = (
        '<title>Leave - Acme</title><style>.old { text-decoration: line-through }</style><div id="menu">'
        '<a href="copy">Pricing</a></div><div v-if="x"><h1>Leave</h1><p>In Zürich, <span class="old">20</span> 25 days.</p>'
        "<table><tr><th>Grade</th><th>Days</th></tr><tr><td>Senior</td><td>30</td></tr></table>"
        '<pre>leave --days 25\n  --paid</pre><div class="menu">Soup on Mondays</div></div><footer>© Acme {}</footer>'
    )
    entries = "".join(f'<li><a href="leave#{number}">Entry {number}</a>' for number in range(50))
    site.replies = {
        "/docs/": page("Home.", "leave#top", "leave?utm_source=x", "index.html", "all", "part", "app", "old"),
        "/docs/leave": (200, {"Content-Type": "text/html; charset=ISO-8859-1"}, article.encode("latin-1")),
        "/docs/copy": article.replace("© Acme", "Printed"),
        "/docs/all": f"<h1>Index</h1><ul>{entries}</ul>",
        "/docs/part": f"<p>These rules were agreed with the works council in March.</p><ul>{entries}</ul>",
        "/docs/app": '<div id="root"></div><noscript>Enable JavaScript.</noscript><script src="app.js"></script>',
        "/docs/old": '<meta http-equiv="refresh" content="0; url=leave">Redirecting…',
    }

    pages = crawl(site)

    dropped = {"copy": "repeated", "all": "navigation", "old": "navigation", "app": "needs_javascript"}
    assert outcome(site, pages) == {"": None, "leave": None, "part": None} | dropped
    assert b"Entry" not in pages[f"{site.url}part"].content
    leave = pages[f"{site.url}leave"]
    text = read_page_or_source(leave.content.decode(), in_repository=False).text
    assert leave.title == "Leave"
    for kept in (
        "In Zürich, ~~20~~ 25 days.",
        "| Senior | 30 |",
        "leave --days 25\n  --paid",
        "Soup on Mondays",
    ):
        assert kept in text
    assert "Pricing" not in text and "Acme" not in text

    site.replies["/docs/leave"] = (404, {}, b"")
    assert outcome(site, crawl(site, pages))["copy"] is None


def test_bad_markup_braces_remarks_and_generated_frames(site):
    site.replies["/docs/"] = (
        "<title>Mail</title><section>Before the body.</section>"
        '<div class="navheader"><table><tr><th>Chapter 38. Extending</th><td><a href="#up">Up</a></table></div>'
        '<div {odd {{attributes}} a\x01b=1 class="a&#1;"><h1>Mail<a href="#mail">\uf0c1</a></h1>'
        "<header><h2>Greeting</h2></header><p>Write {{name}} there.</p><aside>Never send it twice.</aside>"
        "<blockquote>Be brief.<footer>Ana</footer></blockquote></div><header>Acme</header>"
    )

    [home] = crawl(site).values()

    text = read_page_or_source(home.content.decode(), in_repository=False).text
    kept = [
        "Before the body.",
        "# Mail",
        "## Greeting",
        "Write {{name}} there.",
        "Never send it twice.",
        "Be brief.",
        "Ana",
    ]
    assert (home.title, text.strip().split("\n\n")) == ("Mail", kept)


def test_a_passage_links_to_its_section_unless_that_names_a_secret(site):
    site.replies["/docs/"] = (
        '<main><h1 id="top">Keys</h1><p>0</p><h2 id="größe">Size</h2><p>1</p><h3>Unnamed</h3><p>2</p>'
        '<section><h2><a href="#contents">Sphinx</a><a href="#sphinx">¶</a></h2><p>3</p></section>'
        '<div id="docbook"><div><div><div><h2>DocBook</h2></div></div></div><p>4</p></div>'
        '<a name="old"></a><h2>Old</h2><p>5</p><h2 id="use-hunter2">Use Hunter2</h2><p>6</p></main>'
    )
    [home] = crawl(site).values()
    read = read_page_or_source(home.content.decode(), in_repository=False)
    masked = read.with_text(
        read.text.replace("Hunter2", "***"), lambda label: label.replace("Hunter2", "***")
    )
    stored = PageDocument(Document.from_json(masked.to_json()), PageFacts("1", "Keys", [], site.url, None))

    lines = [stored.text.split("\n").index(str(number)) + 1 for number in range(7)]
    anchors = [stored.locate(line, line).url.removeprefix(site.url) for line in lines]
    assert anchors == ["", "#gr%C3%B6%C3%9Fe", "#gr%C3%B6%C3%9Fe", "#sphinx", "#docbook", "#old", ""]
    assert "hunter2" not in masked.to_json().lower()


def test_limits_end_an_endless_site_and_are_counted(site, monkeypatch):
    site.replies = {f"/docs/{number}": page(f"Day {number}.", str(number + 1)) for number in range(40)}
    site.replies["/docs/"] = page("Home.", "1", "huge")
    site.replies["/docs/huge"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (11 << 20)))

    pages = crawl(site)

    left_out = {name: reason for name, reason in outcome(site, pages).items() if reason}
    assert left_out == {"huge": "too_large", "21": "past_limit"}
    monkeypatch.setattr(website_crawl, "MAX_PAGES", 5)
    assert list(outcome(site, crawl(site)).values()).count(None) == 4


@pytest.mark.parametrize(
    ("path", "reply", "named"),
    [
        ("/docs/", (404, {}, b""), "There is no page at"),
        ("/docs/", (401, {}, b""), "NAME:PASSWORD"),
        ("/docs/", redirect("https://docs.example.com/v2/?key=1"), "leads to https://docs.example.com/v2/,"),
        ("/docs/", "<form><input type=password></form>", "a sign-in form"),
        ("/docs/", '<div id="app"></div><script src="a.js"></script>', "only with JavaScript"),
        ("/robots.txt", plain("User-agent: Quoth\nDisallow: /"), "forbids reading"),
        ("/robots.txt", plain("User-agent: *\nCrawl-delay: 600"), "Crawl-delay"),
        ("/robots.txt", (500, {}, b""), "fails to give its robots.txt"),
    ],
)
def test_what_is_wrong_is_named(site, path, reply, named):
    site.replies[path] = reply
    with closing(open_site("website", site.url, None)) as opened, pytest.raises(Unavailable) as error:
        opened.places()
    assert named in f"{error.value} {error.value.remedy}"


def test_addresses_as_people_type_them():
    assert site_url("website", " Docs.Example.com:443/Guide/#top") == "https://docs.example.com/Guide/"
    for wrong in (
        "",
        "ftp://example.com",
        "https://ana:secret@example.com",
        "https://a b/",
        "https://a:99999",
    ):
        with pytest.raises(InvalidInput):
            site_url("website", wrong)
