"""Lines as Git and editors count them: only a line feed ends one."""


def split_lines(text: str) -> list[str]:
    # str.splitlines also breaks at form feeds and U+2028, which would shift every later line number.
    lines = text.split("\n")
    if lines[-1] == "":
        lines.pop()
    return lines
