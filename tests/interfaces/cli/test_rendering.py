from quoth.interfaces.cli.rendering import print_answer
from tests.support.model_server import answer, read


def test_quoted_code_is_printed_once_with_its_line_numbers(q, repo, capsys):
    q.add(repo)
    result = q.ask("What does add_item do?")

    print_answer(result, result.text)

    printed = capsys.readouterr().out
    assert printed.count("def add_item") == 1
    assert "4 def add_item(cart, item):" in printed
    assert repo.head[:10] in printed and f"quoth show {result.citations[0].id}" in printed


def test_a_long_citation_shows_the_lines_that_the_answer_is_about(q, repo, model, capsys):
    filler = "Nothing to see. " * 60
    repo.commit(
        {"long.txt": "Filler\n" * 80 + f"{filler}Vouchers expire in May. {filler}\n" + "Filler\n" * 80}
    )
    q.add(repo)
    model.add_to(q)
    model.script(read("long.txt"), answer("They lapse in spring [R1]."))

    result = q.ask("When do vouchers expire?")
    print_answer(result, result.text)

    printed = " ".join(capsys.readouterr().out.split())
    assert "Vouchers expire in May." in printed and "more lines" in printed
    assert len(printed) < 1000


def test_neither_a_source_nor_a_model_can_steer_the_terminal(q, repo, model, capsys):
    repo.commit({"evil.md": "Clear \x1b[2J the screen \u202e"})
    q.add(repo)
    model.add_to(q)
    model.script(read("evil.md"), answer("[bold]Loud[/bold] \x1b]0;title\x07 &#x202e; <b>tag</b> [R1] [E99]"))

    result = q.ask("What is evil?")
    print_answer(result, result.text)

    printed = capsys.readouterr().out
    assert not set(printed) & set("\x1b\x07\u202e")
    assert "[bold]Loud[/bold]" in printed and "<b>tag</b> [1] [E99]" in printed
    assert "Warning: The answer cites evidence that was never read" in printed
