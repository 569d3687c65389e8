"""Replies, bytes and citations of `explore`, beside the same model with only ripgrep and read.

    python benchmarks/explore.py ask quoth|ripgrep QUESTIONS.jsonl CORPORA RESULTS.jsonl [--port N]
    python benchmarks/explore.py report RESULTS.jsonl...

`ask` serves the relay of relay.py and waits for a model to take the seat. Each question names its folder of
CORPORA in `corpus`. The results hold the answers and the cited text, for grading against each `reference`.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path
from statistics import fmean, median

from relay import Relay

import quoth

MAX_REPLIES = 15
MAX_RESULT_CHARACTERS = 16_000
PEER_PROMPT = (
    "Answer the question from the repository. Search with ripgrep and read what you need; you may make several"
    " calls in one reply. When you can answer, reply in prose, and cite the lines that show each claim as"
    " [path:START-END]. Use as few replies as you can."
)


def peer_tool(name, description, required, **properties):
    typed = {key: {"type": kind} for key, kind in properties.items()}
    parameters = {"type": "object", "properties": typed, "required": required}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


PEER_TOOLS = [
    peer_tool(
        "ripgrep",
        "Search with a regular expression. `context` is the number of lines around each match.",
        ["pattern"],
        pattern="string",
        glob="string",
        context="integer",
    ),
    peer_tool(
        "read",
        "Read numbered lines of a file.",
        ["path"],
        path="string",
        start_line="integer",
        end_line="integer",
    ),
]


def ripgrep(folder, pattern, glob=None, context=0):
    command = ["rg", "--line-number", "--heading", "--max-columns=300", f"--context={int(context)}"]
    command += ["--glob", glob] if glob else []
    found = subprocess.run([*command, "-e", pattern, "."], cwd=folder, capture_output=True, encoding="utf-8")
    return found.stdout or found.stderr or "No matches."


def read(folder, path, start_line=1, end_line=None):
    file = (folder / path).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise ValueError("That is outside the repository.")
    lines = file.read_text("utf-8").split("\n")[start_line - 1 : end_line]
    return "\n".join(f"{number}: {line}" for number, line in enumerate(lines, start_line))


def run_peer_tool(folder, function):
    try:
        result = {"ripgrep": ripgrep, "read": read}[function["name"]](
            folder, **json.loads(function["arguments"])
        )
    except (KeyError, OSError, TypeError, ValueError) as error:
        return f"Error: {error}"
    return result if len(result) <= MAX_RESULT_CHARACTERS else result[:MAX_RESULT_CHARACTERS] + "\n[cut]"


def ask_peer(relay, folder, question):
    asked = f"Repository: {folder.name}\n\nQuestion: {question}"
    messages = [{"role": "system", "content": PEER_PROMPT}, {"role": "user", "content": asked}]
    for _ in range(MAX_REPLIES):
        request = json.dumps(
            {"model": "relay", "messages": messages, "tools": PEER_TOOLS}, ensure_ascii=False
        )
        reply = relay.complete(request.encode())["choices"][0]["message"]
        if "tool_calls" not in reply:
            cited = dict.fromkeys(re.findall(r"([\w./-]+\.\w+):(\d+)(?:-(\d+))?", reply["content"]))
            citations = [
                {"path": path, "start": int(start), "end": int(end or start)} for path, start, end in cited
            ]
            return {"status": "completed", "text": reply["content"], "citations": citations}
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = run_peer_tool(folder, call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return {"status": "failed", "text": "", "citations": []}


def ask_quoth(relay, folder, question):
    with quoth.open() as q:
        model = f"relay-{relay.port}"
        if model not in [each.name for each in q.models()]:
            q.add_model(model, profile="openai", model_id="relay", base_url=relay.url)
        source = q.add(folder, embed=False)
        answer = q.ask(question, [source.id], model)
    citations = [
        {"path": each.path, "start": each.start_line, "end": each.end_line, "text": each.text}
        for each in answer.citations
    ]
    return {"status": answer.status, "text": answer.text, "citations": citations, "warnings": answer.warnings}


def read_lines(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def ask(options):
    relay = Relay(options.port)
    ask_one = ask_quoth if options.answerer == "quoth" else ask_peer
    try:
        for row in read_lines(options.questions):
            relay.sizes.clear()
            result = ask_one(relay, options.corpora / row["corpus"], row["question"])
            with options.results.open("a", encoding="utf-8") as results:
                print(json.dumps(row | result | {"request_bytes": relay.sizes}), file=results)
    finally:
        relay.close()


def report(options):
    rows = [row for file in options.results for row in read_lines(file)]
    lengths = [each["end"] - each["start"] + 1 for row in rows for each in row["citations"]]
    print(f"{sum(row['status'] == 'completed' for row in rows)} of {len(rows)} questions answered")
    print(f"{fmean(len(row['request_bytes']) for row in rows):.2f} replies a question")
    print(f"{sum(len(row['request_bytes']) == 1 for row in rows)} answered in one reply")
    print(f"{fmean(sum(row['request_bytes']) for row in rows) / 1000:.1f} KB sent a question")
    print(f"{len(lengths)} citations: median {median(lengths):g} lines, longest {max(lengths)}")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
commands = parser.add_subparsers(required=True)
asking = commands.add_parser("ask")
asking.add_argument("answerer", choices=["quoth", "ripgrep"])
for name in ("questions", "corpora", "results"):
    asking.add_argument(name, type=Path)
asking.add_argument("--port", type=int, default=8790)
asking.set_defaults(run=ask)
reporting = commands.add_parser("report")
reporting.add_argument("results", type=Path, nargs="+")
reporting.set_defaults(run=report)
arguments = parser.parse_args()
arguments.run(arguments)
