"""A file whose encoding can only be guessed says so everywhere, until its source's setting settles it."""

import anyio
import pytest

from quoth.base.errors import InvalidInput
from tests.interfaces.mcp.test_mcp import over_http, use

PRICES = "Item,Price\nTea,£5\n".encode("cp1252")
FARES = "The ferry fare is £7\n".encode("cp1252")
# Guessed to be cp1250, in which this sign is a Polish letter.
MENU = "Tea £5\nCake £7\n".encode("cp1252")
QUESTION = "What is the ferry fare?"


@pytest.mark.only_sqlite
def test_in_commands_and_python(q, cli, tmp_path):
    (folder := tmp_path / "lists").mkdir()
    unicode = {"wide.txt": "Scones £3\n".encode("utf-16"), "clean.txt": "Jam £2\n".encode()}
    for name, data in {"prices.csv": PRICES, "fares.txt": FARES, "menu.txt": MENU, **unicode}.items():
        (folder / name).write_bytes(data)

    added = cli("add", folder).stdout
    assert "ambiguous encoding prices.csv: It was read as cp1250" in added
    assert [file.path for file in q.sources()[0].ambiguous] == ["fares.txt", "menu.txt", "prices.csv"]
    [guessed] = q.ask(QUESTION).citations
    warning = f"The encoding of fares.txt is ambiguous. It was read as {guessed.guessed_encoding}"
    assert warning in " ".join(cli("ask", QUESTION).stdout.split())

    for typed in ("klingon", "base64", "utf-16", "unicode_escape"):
        with pytest.raises(InvalidInput, match="not an encoding"):
            q.sync("lists", encoding=typed)
    settled = cli.json("sync", "lists", "--encoding", "Windows-1252")["sources"][0]
    assert (settled["encoding"], settled["ambiguous"]) == ("cp1252", [])
    assert len({hit.path for hit in q.search("£", mode="exact")}) == 5
    [cited] = q.ask(QUESTION).citations
    assert (cited.text, cited.guessed_encoding) == ("The ferry fare is £7", None)
    # What was cited under the guess still opens as it was, with its warning.
    assert warning in " ".join(cli("show", guessed.id).stdout.split())
    assert q.add(folder).encoding == "cp1252"
    assert len(q.add(folder, encoding="auto").ambiguous) == 3


@pytest.mark.only_sqlite
def test_the_setting_holds_for_a_repository_and_its_history(q, repo):
    first = repo.head
    (repo.path / "menu.txt").write_bytes(MENU)
    repo.commit({}, "Set the fare")
    source = q.add(repo, encoding="cp1252")
    assert [hit.path for hit in q.search("£7", mode="exact")] == ["menu.txt"]
    assert "£7" in str(q.diff(source.id, first, repo.head))


def test_over_http_and_mcp(server):
    owner = server.owner
    source = owner.source(owner.knowledge_base(), {"fares.txt": FARES}, name="fares")
    [file] = owner.get(f"sources/{source}")["ambiguous"]
    turn = owner.ask(QUESTION)
    guesses = {each["guessed_encoding"] for each in (file, turn["citations"][0], owner.cited(turn))}
    assert guesses == {file["guessed_encoding"]} and file["path"] == "fares.txt"

    async def agent():
        token = owner.http.headers["Authorization"].removeprefix("Bearer ")
        async with over_http(f"{server.url}/mcp", token) as client:
            [cited] = (await use(client, "ask", question=QUESTION))["citations"]
            [hit] = (await use(client, "search", query="ferry"))["hits"]
            [item] = (await use(client, "search_knowledge", query="ferry", kinds=["document"]))["hits"]
            return cited, hit, item, await use(client, "read_file", source="fares", path="fares.txt")

    for result in anyio.run(agent):
        assert f"fares.txt is ambiguous. It was read as {file['guessed_encoding']}" in result["warning"]

    assert owner.refusal("PATCH", f"sources/{source}", {"encoding": "klingon"})[1] == "invalid_input"
    owner.patch(f"sources/{source}", encoding="cp1252")
    assert owner.settled(source)["ambiguous"] == []
    assert owner.found("£7") == ["fares.txt"]
