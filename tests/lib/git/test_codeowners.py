"""The behaviour that GitHub's and GitLab's manuals describe."""

import pytest

from quoth.lib.git.codeowners import rules_for


def owners(text, path, place="CODEOWNERS"):
    return [" ".join(rule.owners) for rule in rules_for(text.split("\n"), place, path)]


@pytest.mark.parametrize(
    ("pattern", "path", "on_github", "on_gitlab"),
    [
        ("*", "a/.b", True, True),
        ("*.go", "a/b.go", True, True),
        ("*.go", "a/b.GO", False, False),
        ("/a.go", "b/a.go", False, False),
        ("lib/", "a/lib/b/c", True, True),
        ("lib/", "lib", False, False),
        ("lib/*", "lib/a", True, True),
        ("lib/*", "lib/a/b", False, False),
        ("lib/a", "b/lib/a", False, True),
        ("/lib", "lib/a", True, False),
        ("/lib", "library", False, False),
        ("**/lib", "a/lib/b", True, False),
        ("/lib/**", "lib/a/b", True, False),
        ("/lib/**/*", "lib/a/b", True, True),
        ("/a/**/b.md", "a/b.md", True, True),
        ("/app/[id]/", "app/[id]/page.tsx", True, False),
        ("/v[0-9]/", "v1/a", False, True),
        ("/v[9-0]/", "v1/a", False, False),
        (r"my\ notes/", "my notes/a", True, True),
        ("*a" * 200 + "b", "a" * 1000, False, False),
        # Folders.
        ("*", "", True, True),
        ("/lib/", "lib/", True, True),
        ("/lib/", "lib/a/", True, True),
        ("*.go", "lib/", False, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_patterns(pattern, path, on_github, on_gitlab):
    found = [owners(f"{pattern} @a", path, f"{host}/CODEOWNERS") for host in (".github", ".gitlab")]

    assert found == [["@a"] * on_github, ["@a"] * on_gitlab]


def test_on_github_the_last_sound_line_wins():
    text = "* @all\r\n*.py\t@py a@b.example # not @me\n/free/\n*.py nobody\n# * @old"

    assert [owners(text, path) for path in ("a.txt", "a.py", "free/a.py")] == [
        ["@all"],
        ["@py a@b.example"],
        [""],
    ]


def test_on_gitlab_each_section_has_its_say():
    text = "* @all\n^[Docs][2] @writers\n*.md\n!/gen/\n[Data]\n/db/ @@maintainer junk\n[DOCS]\napi.md @api"

    assert owners(text, "db/a.md") == ["@all", "@writers", "@@maintainer"]
    assert owners(text, "api.md") == ["@all", "@api"]
    assert owners(text, "gen/api.md") == ["@all", ""]
    rule = rules_for(text.split("\n"), "CODEOWNERS", "a.md")[1]
    assert (rule.section, rule.line, rule.owners_line) == ("Docs", 3, 2)
