import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.documents import decode
from tests.documents.samples import encoded, picture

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
        ("name,city\nŁukasz,Łódź\n", "cp1250"),
        pytest.param("plain words\n" * 30_000 + "Grüße aus Köln\n", "cp1252", id="late accent"),
        pytest.param("count += 1\n" * 2000 + f"# {CHINESE}", "gb18030", id="late Chinese"),
        pytest.param("count += 1\n" * 2000 + "# Москва большой город\n", "cp1251", id="late Russian"),
        ('Crew;;\r\nName;Port;Pay\r\nZoë Åberg;Malmö;12,50 €\r\n"Peña; J";Cádiz;9,00 €\r\n', "cp1252"),
        ("Item,Maker\nLamp,Acme®\nDesk,“new”\n", "cp1252"),
        ("name,city\nMichał,Wrocław\n", "cp1250"),
        ("name,city\nHélène,Genève\nJosé,Málaga\nMüller,Köln\n", "mac-roman"),
    ],
)
def test_other_encodings_read_the_same_as_utf8(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "value", ["£594", "€796", "79°C", "412 µm", "727½", "578 ±1", "José 8", "3 m²", "9 m³"]
)
def test_signs_in_a_windows_list_without_prose(value):
    text = "Item,Value\n" + f"Lamp,{value}\nDesk,{value}\n" * 10
    assert decode(text.encode("cp1252")) == text


def test_a_stray_byte_does_not_garble_utf8():
    assert decode(WESTERN.encode() + b"caf\xe9\n") == WESTERN + "caf\ufffd\n"


@pytest.mark.parametrize("repeats", [1, 20])
def test_a_nul_in_text_is_dropped(repeats):
    assert decode("é pump started\n".encode() * repeats + b"valve\0 closed\n").endswith("\nvalve closed\n")


def test_one_nul_does_not_make_a_tiny_file_binary():
    assert decode(b"gate\0 closed\n") == "gate closed\n"


def test_a_lone_surrogate_is_replaced():
    data = "gate \ud800 closed\n".encode("utf-16", "surrogatepass")
    text = decode(data)
    assert text.encode().startswith(b"gate ") and text.endswith(" closed\n")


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
