"""Office equations as one line of plain text, such as `(a+b)/2` or `∑_(k=0)^n x^k`."""

from quoth.lib.documents.archive import Element, attribute, local_name


def equation_text(element: Element | None) -> str:
    if element is None:
        return ""

    def part(name: str) -> str:
        return equation_text(element.find("{*}" + name))

    def each(name: str) -> list[str]:
        return [equation_text(child) for child in element.iterfind("{*}" + name)]

    def setting(name: str, default: str) -> str:
        value = attribute(element.find(f"*/{{*}}{name}"), "val")
        return default if value is None else value

    match local_name(element):
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "f":
            bar = " choose " if setting("type", "bar") == "noBar" else "/"
            return _grouped(part("num")) + bar + _grouped(part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return part("e") + _script("_", part("sub")) + _script("^", part("sup")) + " "
        case "limLow" | "limUpp":
            return part("e") + _script("_" if local_name(element) == "limLow" else "^", part("lim")) + " "
        case "nary":
            return f"{setting('chr', '∫')}{_script('_', part('sub'))}{_script('^', part('sup'))} {part('e')}"
        case "rad":
            degree = part("deg")
            return f"root({degree}, {part('e')})" if degree else "√" + _grouped(part("e"))
        case "d":
            return (
                setting("begChr", "(")
                + setting("sepChr", "|").join(each("e")).strip()
                + setting("endChr", ")")
            )
        case "func":
            return f" {part('fName').strip()} {part('e')}"
        case "m":
            return "[" + "; ".join(each("mr")) + "]"
        case "mr":
            return ", ".join(each("e"))
        case "eqArr":
            return "; ".join(each("e"))
    return "".join(map(equation_text, element))


def _grouped(text: str) -> str:
    text = text.strip()
    return text if len(text) == 1 or text.isdigit() else f"({text})"


def _script(mark: str, text: str) -> str:
    return mark + _grouped(text) if text.strip() else ""
