"""Characters that look like others, and that Unicode's own normal forms leave apart."""

import re

# U+2E80 to U+2EF3, the CJK Radicals Supplement, by Unicode's property Equivalent_Unified_Ideograph.
_IDEOGRAPHS = (
    "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑彐忄心扌攵⺚旡日月歺母"
    "民氵氺灬爫爫丬牛犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹"
    "艹虎衤覀西见角𧢲讠贝𧾷车辶辶辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠"
    "饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
)
RADICALS = dict(enumerate(_IDEOGRAPHS, 0x2E80))

_FOLDED: dict[int, str] = {
    **RADICALS,
    # The Persian forms of yeh and kaf, and both kinds of Arabic digits.
    0x6CC: "\u064a",
    0x6A9: "\u0643",
    **{start + digit: str(digit) for start in (0x660, 0x6F0) for digit in range(10)},
    # The Arabic stretching stroke, the soft hyphen, and invisible joiners.
    **dict.fromkeys((0x640, 0xAD, 0x200D, 0x2060, 0xFEFF), ""),
}
_FOLDABLE = re.compile(f"[{''.join(map(chr, _FOLDED))}]")
_POWER = re.compile("(?<=[0-9])(?=[⁰¹²³⁴-⁹])")

_LATIN = "aceijopsxyABCEHIKMOPTX"
_CYRILLIC = (
    "\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443"
    "\u0410\u0412\u0421\u0415\u041d\u0406\u041a\u041c\u041e\u0420\u0422\u0425"
)
_TO_LATIN, _TO_CYRILLIC = str.maketrans(_CYRILLIC, _LATIN), str.maketrans(_LATIN, _CYRILLIC)
_HAS_LATIN = re.compile("[A-Za-z]")


def folded(text: str) -> str:
    """For searching, before NFKC, which would also make 103 of 10³."""
    return _POWER.sub(" ", _FOLDABLE.sub(lambda found: found[0].translate(_FOLDED), text))


def in_one_script(word: str) -> str:
    """A word with a stray Latin letter among Cyrillic ones, or the reverse, as it looks."""
    if not _HAS_LATIN.search(word):
        return word
    if (latin := word.translate(_TO_LATIN)).isascii():
        return latin
    is_cyrillic = any("\u0400" <= letter <= "\u04ff" for letter in word)
    return (
        cyrillic if is_cyrillic and not _HAS_LATIN.search(cyrillic := word.translate(_TO_CYRILLIC)) else word
    )
