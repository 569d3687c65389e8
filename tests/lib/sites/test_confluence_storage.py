from quoth.lib.documents import read_documents
from quoth.lib.documents.html_source import read_page_or_source
from quoth.lib.sites.confluence_storage import storage_to_html


def macro(name, body="", **parameters):
    given = "".join(
        f'<ac:parameter ac:name="{key.strip("_")}">{value}</ac:parameter>'
        for key, value in parameters.items()
    )
    return f'<ac:structured-macro ac:name="{name}" ac:schema-version="1">{given}{body}</ac:structured-macro>'


def rich(html):
    return f"<ac:rich-text-body>{html}</ac:rich-text-body>"


CODE = "<ac:plain-text-body><![CDATA[if a &amp;& b:\n    print('<p>]]]]><![CDATA[>')]]></ac:plain-text-body>"
PAGE = f"""
{macro("toc", maxLevel="3")}
<ac:layout><ac:layout-section ac:type="two_equal"><ac:layout-cell><h2>Caf&eacute; &amp; co&hellip;</h2>
<p>See <ac:link><ri:page ri:content-title="Ro&#11;ta"/></ac:link> and <ac:link><ri:page ri:content-title="Other"/>
<ac:plain-text-link-body><![CDATA[the <rules>]]></ac:plain-text-link-body></ac:link>,
<ac:inline-comment-marker ac:ref="7">today</ac:inline-comment-marker>.\x0b</p></ac:layout-cell>
<ac:layout-cell><p><ac:placeholder>Type here</ac:placeholder></p><p/>
{macro("warning", rich("<p>Hot.</p>" + macro("code", CODE, language="py", title="brew.py")), title="Care")}
</ac:layout-cell></ac:layout-section></ac:layout>
<table><tbody><tr><th><p>Owner</p></th><th>State</th><th>Due</th><th>Paid</th></tr><tr>
<td><p><ac:link><ri:user ri:account-id="1"/></ac:link>, <ac:link><ri:user ri:userkey="2"/></ac:link></p></td>
<td>{macro("status", colour="Green", title="DONE")}{macro("jira", server="Jira", key="OPS-7")}</td>
<td><time datetime="2026-03-04"/></td><td><ac:emoticon ac:name="tick"/></td></tr></tbody></table>
<ac:task-list><ac:task><ac:task-id>4</ac:task-id><ac:task-status>complete</ac:task-status>
<ac:task-body>Buy beans</ac:task-body></ac:task></ac:task-list>
<ac:adf-extension><ac:adf-node type="panel"><ac:adf-attribute key="panel-type">note</ac:adf-attribute>
<ac:adf-content><p>Once.</p></ac:adf-content></ac:adf-node><ac:adf-fallback><p>Once.</p></ac:adf-fallback>
</ac:adf-extension>
<p>{macro("include", _='<ac:link><ri:page ri:content-title="Prices"/></ac:link>')}</p>
<p>Ratio {macro("mathinline", body="<ac:parameter ac:name='body'>a/b</ac:parameter>")}</p>
{macro("show-if", rich("<p>For managers.</p>"), group="managers")}
<ac:adf-extension><ac:adf-node type="bodied-extension">
<ac:adf-attribute key="extension-key">1/2/static/hide-if</ac:adf-attribute>
<ac:adf-content><p>For managers.</p></ac:adf-content></ac:adf-node></ac:adf-extension>
</div>{macro("an-app", rich("<p>Kept.</p>"), token="not text")}
"""
TEXT = """\
## Café & co…

See Rota and the <rules>, today.

Warning: Care

Hot.

brew.py

```
if a &amp;& b:
    print('<p>]]>')
```

| Owner | State | Due | Paid |
| --- | --- | --- | --- |
| @Ana Lee, @someone | DONE OPS-7 | 2026-03-04 | (tick) |

- [x] Buy beans

Once.

[Includes: Prices]

Ratio a/b

Kept.
"""


def test_a_page_reads_as_people_see_it_without_what_its_macros_would_bring(tmp_path):
    file = tmp_path / "page.html"
    file.write_bytes(storage_to_html(PAGE, lambda ids: {"1": "Ana Lee"} if ids == {"1", "2"} else {}))
    (document,) = read_documents([(file.name, file)], in_repository=False)
    assert document.text == TEXT


def test_braces_stay_text_and_clouds_headings_have_anchors():
    storage = "<h2>Mail <b>merge</b></h2><p>Write {{name}}.</p><h2>Mail merge</h2>"
    html = storage_to_html(storage, lambda ids: {}, is_cloud=True)
    document = read_page_or_source(html.decode(), in_repository=False)
    assert document.text == "## Mail merge\n\nWrite {{name}}.\n\n## Mail merge\n"
    assert [document.layout.anchor(line, line) for line in (3, 5)] == ["Mail-merge", "Mail-merge.1"]
