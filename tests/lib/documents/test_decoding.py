import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.lib.documents import decode
from tests.lib.documents.samples import encoded, picture

WESTERN = "The café’s “soup of the day” costs €6 – jalapeño bread is included.\r\nNo refunds.\r\n"
CHINESE = "二号仓库每周五下午盘点，盘点期间暂停收货。\n如有疑问，请联系值班人员。\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, encoding) for encoding in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-32")),
        *((CHINESE, encoding) for encoding in ("gb18030", "utf-16", "utf-16-be")),
        ("only,ascii\n1,2\n", "utf-16-le"),
        ("名前,住所\n佐藤太郎,東京\n", "cp932"),
        ("имя,город\nИван,Москва\n", "cp1251"),
        ("Η αποθήκη κλείνει στις πέντε το απόγευμα κάθε Παρασκευή.\n", "iso8859-7"),
        ("name,city\nŁukasz,Łódź\n", "cp1250"),
        pytest.param("plain words\n" * 30_000 + "Grüße aus Köln\n", "cp1252", id="late accent"),
        ('Crew;;\r\nName;Port;Pay\r\nZoë Åberg;Malmö;12,50 €\r\n"Peña; J";Cádiz;9,00 €\r\n', "cp1252"),
        ("Item,Maker\nLamp,Acme®\nDesk,“new”\n", "cp1252"),
        ("name,city\nMichał,Wrocław\n", "cp1250"),
        ("name,city\nHélène,Genève\nJosé,Málaga\nMüller,Köln\n", "mac-roman"),
    ],
)
def test_other_encodings_read_the_same_as_utf8(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("value", ["£594", "€796", "79°C", "3 m²"])
def test_signs_in_a_windows_list_without_prose(value):
    text = "Item,Value\n" + f"Lamp,{value}\nDesk,{value}\n" * 10
    assert decode(text.encode("cp1252")) == text


def test_a_nul_in_text_is_dropped():
    assert decode("é pump started\n".encode() * 20 + b"valve\0 closed\n").endswith("\nvalve closed\n")


@pytest.mark.parametrize(
    "data",
    [
        encoded(picture("x")),
        gzip.compress(b"words " * 99, mtime=2_000_000_000),
        random.Random(1).randbytes(999),
        bytes(range(9)),
        bytes(64),
    ],
    ids=["png", "gzip", "random", "controls", "zeros"],
)
def test_binary_is_not_text(data):
    assert decode(data) is None


def test_line_ends_are_kept_unless_all_are_carriage_returns():
    assert decode(b"a\r\nb\rc\n") == "a\r\nb\rc\n"
    assert decode(b"a\rb\r") == "a\nb\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_utf8(text):
    assert decode(f"{text}\n".encode()) == f"{text}\n"


@given(st.binary())
def test_any_text_can_be_stored(data):
    text = decode(data) or ""
    assert b"\0" not in text.encode() and not text.startswith("\ufeff")
