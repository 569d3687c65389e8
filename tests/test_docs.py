import re
from pathlib import Path

from quoth.base.settings import Settings
from quoth.interfaces.cli import app

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text("utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def test_every_setting_is_documented():
    named = set(re.findall(r"QUOTH_[A-Z_]+", "".join(PAGES.values())))

    assert {f"QUOTH_{name.upper()}" for name in Settings.model_fields} - named == set()


def test_every_command_is_listed():
    commands = [command.callback.__name__ for command in app.registered_commands]
    commands += [group.name for group in app.registered_groups]

    assert [name for name in commands if f"`{name}`" not in PAGES[ROOT / "docs/python.md"]] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    targets = {
        page: {
            (page.parent / target).resolve() for target in re.findall(r"\]\((?![\w-]+:)([\w./-]+)[#)]", text)
        }
        for page, text in PAGES.items()
    }

    assert [target for linked in targets.values() for target in linked if not target.exists()] == []
    assert PAGES.keys() - targets[ROOT / "README.md"] == {ROOT / "README.md"}


def test_the_python_example_runs(repo, capsys):
    repo.commit({"docs/sessions.md": "A permanent session lasts 31 days.\n"})
    [example] = re.findall(r"```python\n(.*?)```", PAGES[ROOT / "docs/python.md"], re.DOTALL)

    exec(example.replace('"path/to/flask"', repr(str(repo.path))), {})

    assert f"1 docs/sessions.md {repo.head} False" in capsys.readouterr().out
