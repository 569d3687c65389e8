"""Measuring search and answers against labelled questions."""

import math
import statistics
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from quoth.answers.answering.markers import CITATION_LINK
from quoth.answers.conversations.answers import Answer
from quoth.base.errors import InvalidInput, NotFound
from quoth.base.lines import split_lines
from quoth.base.progress import Step
from quoth.interfaces.client.local import Quoth
from quoth.lib.documents import decode
from quoth.platform.metering.money import to_atoms, to_credits

SEARCH_LIMIT = 50
RANKS = 10


class Labelled(BaseModel):
    corpus: str
    question: str
    # Paths within the corpus. None of them means that the right outcome is no answer.
    relevant: list[str]
    answers: list[str] = []


@dataclass(frozen=True, slots=True)
class Report:
    """Rates run from 0 to 1, and are None where no question could show them."""

    questions: int
    recall_at_10: float | None
    ndcg_at_10: float | None
    answer_span_rate: float | None
    citation_support: float | None
    no_answer_rate: float | None
    failure_rate: float | None
    search_ms_median: float | None
    search_ms_p95: float | None
    answer_ms_median: float | None
    answer_ms_p95: float | None
    model_calls: int
    input_tokens: int
    output_tokens: int
    # In credits. None if no call had a price.
    cost: str | None
    degraded: list[str]


def read_questions(file: Path) -> list[Labelled]:
    if not file.is_file():
        raise NotFound(f"There is no file {file}.", "Give a file with one JSON question on each line.")
    questions = []
    for number, line in enumerate(split_lines(decode(file.read_bytes()) or ""), 1):
        try:
            questions += [Labelled.model_validate_json(line)] if line.strip() else []
        except ValidationError as invalid:
            error = invalid.errors()[0]
            problem = " ".join([*map(str, error["loc"]), error["msg"].lower()])
            raise InvalidInput(
                f"{file}, line {number}: {problem}.",
                'Each line is like {"corpus": "…", "question": "…", "relevant": ["path"]}.',
            ) from None
        if line.strip() and not questions[-1].question.strip():
            raise InvalidInput(
                f"{file}, line {number}: the question is empty.", "Fill it in, or remove the line."
            )
    if not questions:
        raise InvalidInput(f"{file} holds no questions.", "Put one JSON question on each line.")
    return questions


def ndcg(ranked: Sequence[str], relevant: set[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(ranked[:RANKS]) if path in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(RANKS, len(relevant))))


def evaluate(
    q: Quoth, questions: Sequence[Labelled], corpora: Path, *, model: str | None, embed: bool, answer: bool
) -> Report:
    names = list(dict.fromkeys(question.corpus for question in questions))
    if missing := [name for name in names if not (corpora / name).is_dir()]:
        raise NotFound(f"{corpora} has no folder {missing[0]!r}.", "Each corpus needs a folder of its name.")
    for item in questions:
        if absent := [path for path in sorted(_paths(item)) if not (corpora / item.corpus / path).is_file()]:
            raise NotFound(
                f"The corpus {item.corpus!r} has no file {absent[0]!r}, which a question calls relevant.",
                "Give paths from the corpus's own folder.",
            )
    sources = {
        name: q.add(corpora / name, name=_source_name(corpora / name), embed=embed).id for name in names
    }
    recalls, ndcgs, search_times, answer_times = [], [], [], []
    answers: list[tuple[Labelled, Answer]] = []
    degraded: set[str] = set()
    for done, item in enumerate(questions):
        q.progress(Step("evaluating", "", done, len(questions)))
        started = time.perf_counter()
        hits = q.search(item.question, [sources[item.corpus]], limit=SEARCH_LIMIT)
        search_times.append(time.perf_counter() - started)
        degraded.update(hits.degraded)
        if relevant := _paths(item):
            ranked = list(dict.fromkeys(hit.path for hit in hits))
            recalls.append(len(relevant.intersection(ranked[:RANKS])) / len(relevant))
            ndcgs.append(ndcg(ranked, relevant))
        if answer:
            started = time.perf_counter()
            answers.append((item, q.ask(item.question, [sources[item.corpus]], model)))
            answer_times.append(time.perf_counter() - started)
    costs = [to_atoms(a.usage.cost) for _, a in answers if a.usage.cost is not None]
    return Report(
        questions=len(questions),
        recall_at_10=_mean(recalls),
        ndcg_at_10=_mean(ndcgs),
        answer_span_rate=_mean([holds_span(a.text, item.answers) for item, a in answers if item.answers]),
        citation_support=_mean([c.path in _paths(item) for item, a in answers for c in a.citations]),
        no_answer_rate=_mean([a.status == "no_answer" for _, a in answers]),
        failure_rate=_mean([a.status == "failed" for _, a in answers]),
        search_ms_median=_milliseconds(search_times, 0.5),
        search_ms_p95=_milliseconds(search_times, 0.95),
        answer_ms_median=_milliseconds(answer_times, 0.5),
        answer_ms_p95=_milliseconds(answer_times, 0.95),
        model_calls=sum(a.usage.calls for _, a in answers),
        input_tokens=sum(a.usage.input_tokens for _, a in answers),
        output_tokens=sum(a.usage.output_tokens for _, a in answers),
        cost=to_credits(sum(costs)) if costs else None,
        degraded=sorted(degraded),
    )


def holds_span(text: str, spans: Sequence[str]) -> bool:
    # Without the citations' links, whose ids could spell a short span by chance.
    said = " ".join(CITATION_LINK.sub("", text).casefold().split())
    return any(" ".join(span.casefold().split()) in said for span in spans)


def _source_name(folder: Path) -> str:
    # Corpora of one name in two places are two sources.
    folder = folder.resolve()
    return f"eval-{folder.name[:60]}-{zlib.crc32(bytes(folder)):08x}"


def _paths(item: Labelled) -> set[str]:
    return {path.replace("\\", "/").removeprefix("./") for path in item.relevant}


def _mean(values: Sequence[float]) -> float | None:
    return round(statistics.fmean(values), 4) if values else None


def _milliseconds(seconds: Sequence[float], quantile: float) -> float | None:
    return round(1000 * sorted(seconds)[math.ceil(quantile * len(seconds)) - 1], 1) if seconds else None
