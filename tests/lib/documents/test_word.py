import docx

from tests.lib.documents.samples import cite, header_of, read, relationships, saved, zipped

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def package(body, *dangling, namespaces=NAMESPACES, **parts):
    members = {f"word/{kind}.xml": f"<w:{kind} {namespaces}>{xml}</w:{kind}>" for kind, xml in parts.items()}
    members["word/document.xml"] = f"<w:document {namespaces}><w:body>{body}</w:body></w:document>"
    members["word/_rels/document.xml.rels"] = relationships(
        *((kind, f"{kind}.xml") for kind in parts), *dangling
    )
    return zipped(members | {"_rels/.rels": relationships(("officeDocument", "word/document.xml"))})


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def test_headings_lists_tables_comments_and_page_headers():
    source = docx.Document()
    source.sections[0].header.paragraphs[0].text = "Confidential draft"
    source.add_heading("Budget", 1)
    text = source.add_paragraph("Set max_rate * 2 ")
    source.add_comment(text.add_run("today."), "Is that right?", author="Editor")
    source.add_heading("Costs", 2)
    source.add_paragraph("Buy glass", "List Number")
    source.add_paragraph("Fit it", "List Number")
    table = source.add_table(3, 2)
    for place, value in {(0, 0): "Site", (0, 1): "Cost", (1, 0): "Annex", (1, 1): "5", (2, 1): "7"}.items():
        table.cell(*place).text = value
    table.cell(1, 0).merge(table.cell(2, 0))

    document = read("plan.docx", saved(source))
    assert document.text == (
        "Confidential draft\n\n# Budget\n\nSet max_rate * 2 today.\n\nComment by Editor: Is that right?\n\n"
        "## Costs\n\n1. Buy glass\n2. Fit it\n\n| Site | Cost |\n| --- | --- |\n| Annex | 5 |\n| Annex | 7 |\n"
    )
    assert cite(document, "Confidential") is None
    assert cite(document, "Fit it") == "section “Costs”"
    assert header_of(document, "| 7") == "| Site | Cost |"


def test_tracked_changes_are_read_as_accepted():
    gone = '<w:r><w:footnoteReference w:id="2"/><w:delText>41,000</w:delText></w:r>'
    body = (
        f"<w:p>{run('It is ')}<w:del>{gone}</w:del><w:ins>{run('58,500')}</w:ins>{run('x', '<w:vanish/>')}"
        f'<w:moveFrom>{run("moved away")}</w:moveFrom><w:r><w:footnoteReference w:id="3"/></w:r></w:p>'
        f"{paragraph('One sen', '<w:rPr><w:del/></w:rPr>')}{paragraph('tence.')}"
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('deleted row')}</w:tc></w:tr></w:tbl>"
    )
    notes = f'<w:footnote w:id="2">{paragraph("Old")}</w:footnote><w:footnote w:id="3">{paragraph("Net")}</w:footnote>'
    assert (
        read("a.docx", package(body, footnotes=notes)).text
        == "It is 58,500[^1]\n\n[^1]: Net\n\nOne sentence.\n"
    )


def test_clause_numbers_are_counted_as_word_shows_them():
    def level(depth, kind, pattern):
        settings = f'<w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{pattern}"/>'
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    def clause(depth, list_id=1):
        return paragraph("x", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>')

    levels = level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2") + level(2, "lowerRoman", "(%3)")
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
    )
    body = "".join(map(clause, [0, 1, 1, 2, 2, 0, 1])) + clause(0, 2) * 2
    labels = read("contract.docx", package(body, numbering=numbering)).text.replace("x", "").split()
    assert labels == ["1.", "1.1", "1.2", "(i)", "(ii)", "2.", "2.1", "7.", "8."]


def test_text_boxes_controls_fields_and_equations():
    box = f"<w:txbxContent>{paragraph('In a box')}</w:txbxContent>"
    power = "<m:sSup><m:e><m:r><m:t>r</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup>"
    raised = run("3", '<w:vertAlign w:val="superscript"/>')
    body = (
        f"<w:sdt><w:sdtContent>{paragraph('In a control')}</w:sdtContent></w:sdt>"
        f"<w:p><w:r><w:instrText>REF x</w:instrText></w:r>{run('10')}{raised}{run(' old', '<w:strike/>')}</w:p>"
        f"<w:p><m:oMath><m:f><m:num>{power}</m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f></m:oMath></w:p>"
        f"<w:p><w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r></w:p>"
    )
    assert read("a.docx", package(body)).text == "In a control\n\n10^3 ~~old~~\n\n(r^2)/4\n\nIn a box\n"


def test_relationships_to_missing_parts_are_ignored():
    dangling = [("image", "../NULL"), ("styles", "styles.xml"), ("footnotes", "gone.xml")]
    assert read("a.docx", package(paragraph("Still here"), *dangling)).text == "Still here\n"


def test_strict_files_are_read():
    strict = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'
    body = paragraph("Scope", '<w:outlineLvl w:val="1"/>')
    assert read("a.docx", package(body, namespaces=strict)).text == "## Scope\n"


def test_an_entity_cannot_pull_in_a_local_file(tmp_path):
    (tmp_path / "private").write_text("planted")
    prologue = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    xml = f"{prologue}<w:document {NAMESPACES}><w:body>{paragraph('Before &x;')}</w:body></w:document>"
    assert read("a.docx", zipped({"word/document.xml": xml})).text == "Before\n"
