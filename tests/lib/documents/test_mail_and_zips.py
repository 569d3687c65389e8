"""Files that hold other files."""

from email.message import EmailMessage

import pytest

from tests.lib.documents.samples import SAVED, cite, header_of, pdf, read, refuse, zipped


def mail(subject, text, **how):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Lager Süd <lager@example.com>"
    message["To"], message["Bcc"] = "buying@example.com", "quiet@example.com"
    message.set_content(text, **how)
    return message


@pytest.mark.parametrize(
    "how",
    [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-15"}, {"cte": "8bit"}],
    ids=lambda how: how["cte"],
)
def test_encoded_mail_reads_as_it_was_typed(how):
    document = read("a.eml", mail("Miete für März", "Die Miete beträgt 900 €.\n", **how).as_bytes())

    assert document.text == (
        "# Miete für März\n\nFrom: Lager Süd <lager@example.com>\nTo: buying@example.com\n\nDie Miete beträgt 900 €.\n"
    )


def test_mail_with_a_loose_label_or_none():
    labelled = b"Subject: Rent\nContent-Type: text/plain; charset=iso-8859-1\n\n\x80900 a month\n"
    bare = "\ufeffSubject: Größe\r\nFrom: <<broken\r\n\r\nZwölf Kisten\r\n".encode()
    spaced = b"Subject: Rent \rContent-Transfer-Encoding: BASE64 \r\rRHVlIHRvZGF5Lg== \r"

    assert read("a.eml", spaced).text == "# Rent\n\nDue today.\n"
    assert "€900 a month" in read("a.eml", labelled).text
    assert read("a.eml", bare).text == "# Größe\n\nFrom: <<broken\n\nZwölf Kisten\n"


def test_attachments_are_cited_by_their_own_places():
    message = mail("Offer", "The fee is 12 15.")
    message.add_alternative("<p>The fee is <s>12</s> 15.</p>", subtype="html")
    for name, data in {
        "terms.pdf": pdf("First.", "Pay within a week."),
        "tool.exe": b"MZ",
        "cut.docx": b"PK",
    }.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    earlier = mail("Request", "See the rates.")
    earlier.add_attachment(SAVED["rates.xls"], "application", "vnd.ms-excel", filename="rates.xls")
    message.add_attachment(earlier)

    document = read("offer.eml", message.as_bytes())

    assert document.text.count("The fee is") == 1 and cite(document, "~~12~~ 15") == "section “Offer”"
    assert cite(document, "Pay within a week") == "terms.pdf, page 2"
    assert cite(document, "1,241.50") == "forwarded.eml/rates.xls, sheet Rates, row 7"
    assert header_of(document, "Ash") == "| Timber | Discount | From | Area |"
    assert "cut.docx was not read. It is damaged" in document.notes[0] and "tool.exe" in document.notes[1]


def test_a_mailbox_names_each_message():
    second = mail("Keys", "Ask at the gate.\n>From Monday, use the side door.\n")
    second.add_attachment("Gate,Code\nNorth,41\n", subtype="csv", filename="gates.csv")
    messages = (
        mail("Rent", "It is due today.\nFrom now on, pay by transfer.\n"),
        second,
        mail("Paint", "Green."),
    )
    mailbox = b"".join(b"From - Mon Mar  2 09:00:00 2026\n" + each.as_bytes() + b"\n" for each in messages)

    document = read("inbox.mbox", mailbox)

    assert [cite(document, text) for text in ("From now on", "From Monday", "North", "Green")] == [
        "message 1, section “Rent”",
        "message 2, section “Keys”",
        "message 2/gates.csv, row 2",
        "message 3, section “Paint”",
    ]
    assert ">From" not in document.text


def test_an_outlook_message_and_a_text_with_its_extension():
    document = read("offer.msg", SAVED["offer.msg"])

    assert document.text.startswith(
        '# Größe der Kisten\n\nFrom: "Depot" <depot@example.com>\nTo: Purchasing\n'
    )
    assert "4,200 euros" in document.text and cite(document, "Barge") == "fees.csv, row 2"
    assert read("de.msg", "set  hello Hallo\n", in_repository=True).text == "set  hello Hallo\n"


@pytest.mark.only_sqlite
def test_the_documents_in_a_zip_are_searched_and_cited(q, tmp_path):
    token = "ghp_" + "a8Kd93Lq0ZxTn4Vb7Rw2Yc6Mh1Pe5Sj8Uf3G"
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "papers.zip").write_bytes(
        zipped(
            {
                "deck/tour.odp": SAVED["tour.odp"],
                "old.zip": zipped({"notes.md": "# Fuel\n\nDiesel is kept in the north shed.\n"}),
                "p.txt": "The crane is blue.",
                "q.txt": "The crane weighs 40 tonnes.",
                "__MACOSX/deck/._tour.odp": b"\0\5",
                ".env": "WORD=swordfish",
                "settings.json": '{"word": "swordfish"}',
                f"{token}.bin": "Left out, and so named only in a note.",
            }
        )
    )
    added = repr(q.add(tmp_path / "files"))
    assert "settings.json" in added and token not in added

    [citation] = q.ask("Where is diesel kept?").citations
    assert str(citation.locator) == "old.zip/notes.md, section “Fuel”"
    assert [str(hit.locator) for hit in q.search("weighbridge", mode="exact")] == ["deck/tour.odp, slide 3"]
    assert not q.search("swordfish", mode="exact")
    assert str(q.ask("Is the crane blue?").citations[0].locator) == "p.txt"


def test_a_zip_shares_one_limit_with_all_that_it_holds():
    inner = zipped({"a.txt": b"a" * 12_000_000})
    deep = zipped({"a.txt": "Hidden."})
    for _ in range(5):
        deep = zipped({"more.zip": deep})

    assert refuse("a.zip", zipped({f"{number}.zip": inner for number in range(3)})).code == "too_large"
    assert "more than 4 levels deep" in refuse("a.zip", deep).reason
    assert "main.py" in refuse("a.zip", zipped({"main.py": "x = 1"})).reason


def test_one_bad_file_or_message_costs_only_itself():
    deep = "".join(f"Content-Type: multipart/mixed; boundary=b{level}\n\n--b{level}\n" for level in range(40))
    long = "=?utf-8?q?a?= " * 100_000
    mailbox = f"From a 10:00\n{deep}\nx\n\nFrom a 10:00\nTo: {long}\n\nThe gate is green.\n"
    workbook, message = SAVED["rates.xls"], SAVED["offer.msg"]
    cut = {"cut.xls": workbook[:-150], "cut.msg": message[: len(message) * 9 // 10]}

    document = read("a.zip", zipped(cut | {"inbox.mbox": mailbox}))

    assert "The gate is green." in document.text
    assert [note.partition(" was not read")[0] for note in document.notes] == [
        *("cut.msg", "cut.xls", "inbox.mbox: message 1")
    ]


def test_parts_as_mail_programs_really_send_them():
    parts = (
        "Content-Type: text/plain; charset=iso-8859-1; format=flowed; delsp=yes\n\nThe depo \nsit is due.",
        "Content-Type: multipart/alternative; boundary=c\n\n--c\n\nPlain only.\n--c\nContent-Type: text/html\n\n\n--c--",
        "Content-Type: message/delivery-status\n\nReporting-MTA: dns; a\n\nStatus: 5.1.1\n",
        "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nU3ViamVjdDogSGkKCkhlbGxvIHRoZXJlLgo=",
        "Content-Type: text/plain; charset=cp1252\nContent-Disposition: attachment; filename=fee.txt\n\n£5",
        "Content-Disposition: inline; filename=prod.env\n\nWORD=swordfish",
        "Content-Disposition: attachment; filename=.env.txt\n\nWORD=swordfish",
    )
    body = "".join(f"--b\n{part}\n" for part in parts)
    raw = f"Subject: Größe\nContent-Type: multipart/mixed; boundary=b\n\n{body}--b--\n"

    document = read("a.eml", raw.encode("cp1252"))

    lines = set(document.text.splitlines())
    assert {"# Größe", "The deposit is due.", "Plain only.", "Status: 5.1.1", "Hello there.", "£5"} <= lines
    assert "swordfish" not in document.text
