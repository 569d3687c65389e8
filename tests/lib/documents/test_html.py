from tests.lib.documents.samples import cite, header_of, read, read_all, refuse, zipped

PROSE = "<p>Equipment is hired by the day, and must be back before the workshop closes.</p>"
PAGE = f"""<!doctype html><html><head><title>Hire</title><style>p {{color: teal}}</style></head><body>
<header><a href="/">Site name</a></header><nav>Offers</nav><script>let hidden = "<p>script text</p>"</script>
<main><h1>Hire<a href="#hire">¶</a></h1>{PROSE}<p hidden>Old price</p>
<h2>Rates</h2><p>Set <b>max</b>_rate
  to 10<sup>3</sup>&nbsp;*<br>or less<ol start=3><li><p>Book<ul><li>online</ul><li>Pay</ol>
<table><caption>Per day</caption><tr><th>Room<th>Tool<th>Rate
<tr><td rowspan=2>Shed<td>Wheel<td>19<tr><td>Kiln<td><p>264<p>euros</table>
<button aria-controls=a>Refunds?</button><div id=a hidden>Within a week.</div>
<pre><code>if {{% x %}}:
    run()</code></pre></main></body></html>Late words"""
TEXT = """\
# Hire

Equipment is hired by the day, and must be back before the workshop closes.

## Rates

Set max_rate to 10^3 *
or less

3. Book
  - online
4. Pay

Per day

| Room | Tool | Rate |
| --- | --- | --- |
| Shed | Wheel | 19 |
| Shed | Kiln | 264 euros |

Refunds?

Within a week.

```
if {% x %}:
    run()
```

Late words
"""


def test_a_finished_page_is_converted_everywhere():
    document = read("hire.HTM", PAGE)
    assert document.text == read("hire.html", PAGE, in_repository=True).text == TEXT
    assert cite(document, "Kiln") == "section “Rates”"
    assert header_of(document, "Kiln") == "| Room | Tool | Rate |"


def test_encodings_declared_or_not():
    body = "<p>The café’s crème brûlée costs €4.</p>"
    files = {
        "declared.html": f'<meta charset="windows-1252">{body}'.encode("cp1252"),
        "wrongly.html": f'<meta charset="iso-8859-1">{body}',
        "wide.html": body.encode("utf-16"),
        "xml.xhtml": f'<?xml version="1.0" encoding="utf-8"?><html><body>{body}</body></html>',
    }
    assert {result.text for result in read_all(files).values()} == {"The café’s crème brûlée costs €4.\n"}


def test_old_pages_with_layout_tables_and_unclosed_tags():
    page = f"<table><tr><td>Menu<td><h1>News</h1>{'<font>x ' * 900}end</table><p>After"
    assert read("old.html", page).text == f"Menu\n\n# News\n\n{'x ' * 900}end\n\nAfter\n"


def test_templates_keep_their_own_lines():
    marks = [
        "{% if a %}",
        "{{ user.name }}",
        "<%= a %>",
        "{{range .Items}}",
        '<p v-if="a">',
        '<p *ngFor="a">',
    ]
    files = {
        f"{index}.html": f"<html><body>\n{PROSE}\n{mark}\n</body></html>" for index, mark in enumerate(marks)
    }
    assert {name: result.text for name, result in read_all(files).items()} == files


def test_a_long_page_may_mention_template_syntax():
    page = f"<h1>Why {{% if %}} and {{{{ name }}}} fail</h1>{PROSE * 300}"
    assert read("post.html", page).text.startswith("# Why {% if %} and {{ name }} fail\n")


def test_fragments_and_app_shells_are_source_only_in_a_repository():
    shell = '<!doctype html><title>App</title>\n<div id="root"></div><script src="main.js"></script>\n'
    files = {"index.html": shell, "part.html": f"<div class=card>\n{PROSE}\n</div>", "blank.html": ""}
    assert {name: result.text for name, result in read_all(files, in_repository=True).items()} == files
    assert "without running its scripts" in refuse("index.html", shell).reason


def book(**extra):
    chapter = '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body>{}</body></html>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="text/book.opf"/></container>',
            "text/book.opf": '<package><metadata><title>Tides</title></metadata><item id="b" href="a.xhtml"/>'
            '<item id="a" href="part%201.xhtml"/><itemref idref="a"/><itemref idref="b"/></package>',
            "text/part 1.xhtml": chapter.format('<h1>Ebb</h1><a id="x"/><p>It falls.</p>'),
            "text/a.xhtml": chapter.format("<p>Afterword.</p>"),
            **{f"META-INF/{name}.xml": xml for name, xml in extra.items()},
        }
    )


def test_a_book_follows_its_spine():
    document = read("tides.epub", book(encryption='<e><CipherReference URI="font.otf"/></e>'))
    assert document.text == "Title: Tides\n\n# Ebb\n\nIt falls.\n\nAfterword.\n"
    assert cite(document, "It falls") == "section “Ebb”"
    assert cite(document, "Afterword") is None


def test_a_book_with_drm_is_locked():
    assert refuse("a.epub", book(encryption='<e><CipherReference URI="text/a.xhtml"/></e>')).code == "locked"
