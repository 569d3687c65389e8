"""The manual agrees with the product: its examples run, its commands parse and its links lead somewhere."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from quoth.base.settings import Settings
from quoth.interfaces.cli import app
from quoth.knowledge.guide.pages import shipped_guide

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text("utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
QUOTH = typer.main.get_command(app)
# `quoth` or `scripts/quoth` where a shell would run it, up to a comment, a pipe or a redirection.
COMMAND = re.compile(
    r"(?:^|\$ |\$\(|\| |-- |=\S+ )(?:scripts/|\S*/bin/)?quoth ((?:\"[^\"]*\"|[^#|<>)\n])+)", re.MULTILINE
)
# These stand for any command, not for a value.
ANY_COMMAND = {"COMMAND", "ARGS", "…"}


def page(name):
    return PAGES[ROOT / "docs" / name]


def blocks(text, language):
    return [code for marked, code in FENCE.findall(text) if marked == language]


def check_command(line, *, is_whole):
    """Raise unless the real command line accepts this. A mention in prose may leave out what is required."""
    command, words = QUOTH, shlex.split(line)
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        if words[0] in ANY_COMMAND:
            return
        command = command.commands[words.pop(0)]
    context = typer.Context(command)
    if is_whole:
        command.parse_args(context, words)
    elif words:
        _, left_over, _ = command.make_parser(context).parse_args(words)
        assert not left_over


def commands_shown():
    for path, text in PAGES.items():
        for language in ("", "sh", "console"):
            for line in COMMAND.findall("\n".join(blocks(text, language))):
                yield path.name, line, True
        for mention in re.findall(r"`(?:scripts/)?quoth ([^`]+)`", FENCE.sub("", text)):
            yield path.name, mention, False


def test_every_command_that_is_shown_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Some arguments must exist.
    Path("path/to").mkdir(parents=True)
    for name in ("page.md", "questions.jsonl"):
        Path(name).touch()
    shown, refused = list(commands_shown()), []

    for name, line, is_whole in shown:
        try:
            check_command(line, is_whole=is_whole)
        except Exception as error:
            refused.append(f"{name}: quoth {line}: {error!r}")

    assert refused == []
    assert ("backup.md", "restore -", True) in shown and ("how-to.md", "sync NAME", False) in shown


@pytest.mark.parametrize("line", ["asks why", "ask why --inn .", "admin credits give 2", "sync one two"])
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_mistyped_command_would_be_noticed(line, is_whole):
    with pytest.raises(Exception, match=r"asks|--inn|give|two"):
        check_command(line, is_whole=is_whole)


def test_every_command_is_listed():
    assert [name for name in QUOTH.commands if f"`{name}`" not in page("commands.md")] == []


def test_every_setting_is_documented():
    named = set(re.findall(r"QUOTH_[A-Z_]+", "".join(PAGES.values())))

    assert {f"QUOTH_{name.upper()}" for name in Settings.model_fields} - named == set()


def test_the_settings_files_that_are_shown_are_valid():
    shown = [tomllib.loads(code) for text in PAGES.values() for code in blocks(text, "toml")]
    ours = [values for values in shown if "mcp_servers" not in values]

    assert any(Settings(**values).oidc_domains for values in ours)
    assert all(Settings(**values).model_fields_set >= values.keys() for values in ours)


def links(path):
    """Each link within the project, as the file and the anchor that it names."""
    for target, anchor in re.findall(r"\]\((?![\w-]+:)([\w./-]*)#?([^)]*)\)", FENCE.sub("", PAGES[path])):
        yield (path.parent / target).resolve() if target else path, anchor


def anchors(text):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{path.name}: {target.name}#{anchor}"
        for path in PAGES
        for target, anchor in links(path)
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8")))
    ]

    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"

    assert PAGES.keys() - {target for target, _ in links(readme)} == {readme}


def test_the_guide_holds_every_page_that_it_links_to():
    shipped = {ROOT / "docs" / name for name in shipped_guide().pages}
    linked = {target for path in shipped for target, _ in links(path)}

    assert linked - shipped == set()


def test_each_python_example_has_its_test_below():
    developers = {"architecture.md", "development.md"}
    with_python = {path.name for path, text in PAGES.items() if blocks(text, "python")}

    assert with_python - developers == {"api.md", "wiki.md", "integrations.md"}


def test_the_python_api_example_runs(home, repo, capsys):
    repo.commit({"docs/sessions.md": "A permanent session lasts 31 days.\n"})
    [example] = blocks(page("api.md"), "python")

    exec(example.replace('"path/to/flask"', repr(str(repo.path))), {})

    assert f"1 docs/sessions.md {repo.head} False" in capsys.readouterr().out


def test_the_disagreement_example_runs(default_search, capsys):
    [example] = blocks(page("wiki.md"), "python")

    exec(example, {})

    [printed] = capsys.readouterr().out.splitlines()
    assert "1.2 million" in printed and "1,500,000" in printed


def test_the_openai_example_runs(server, capsys):
    handbook = server.owner.knowledge_base(name="Handbook")
    server.owner.source(handbook, {"leave.md": "Parental leave is 16 weeks long.\n"})
    [example] = blocks(page("integrations.md"), "python")
    assert "https://quoth.example.com" in example

    exec(example.replace("https://quoth.example.com", server.url), {"token": server.owner.token})

    assert "16 weeks" in capsys.readouterr().out
