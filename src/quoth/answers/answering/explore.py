"""The `explore` answerer: a model searches, lists and reads until it can answer."""

from collections.abc import Hashable
from typing import Any

from quoth.answers.answering import prompts
from quoth.answers.answering.arguments import TOOLS, Answer, List, NoAnswer, Read, Search
from quoth.answers.answering.budget import MAX_ACTIONS, SMALLEST_RESULT, Budget
from quoth.answers.answering.overflow import WindowFull, compacting_on_overflow
from quoth.answers.answering.research import Draft, Question, Research
from quoth.answers.answering.results import DUPLICATE, NO_ROOM, to_json
from quoth.answers.answering.tools import describe_root, run_tool, search_result
from quoth.answers.answering.validation import Action, Rejection, validate
from quoth.answers.answering.wiki import starting_pages, written_pages
from quoth.base.errors import LimitExceeded, Unavailable
from quoth.base.progress import Step
from quoth.lib.llm.messages import Assistant, Message, Request, System, ToolResult, User
from quoth.lib.llm.sizing import Size, message_size, request_size
from quoth.platform.metering.chat import Chat

# In less, the two schemas would take the room of a read, and one hunk would not fit.
LEAST_TOKENS_FOR_HISTORY = 4500
FIRST_HITS = 8
FIRST_PAGES = 2
FIRST_HITS_SHARE = 0.2
# What earlier turns must leave free for searching and reading: this share, or this much of a large window.
EXPLORING_SHARE = 0.55
EXPLORING_ROOM = Size(512 * 1024, 48_000)


def explore(research: Research, question: Question, chat: Chat) -> Draft:
    return compacting_on_overflow(question, _Exploration(research, question, chat).run)


class _Exploration:
    def __init__(self, research: Research, question: Question, chat: Chat) -> None:
        self._research = research
        self._question = question
        self._chat = chat
        self._budget = Budget(research.cancellation)
        if chat.capacity.tokens < LEAST_TOKENS_FOR_HISTORY:
            research.tools = TOOLS

    def run(self) -> Draft:
        """From the start each time: replies are signed with all that came before, so none survives compaction."""
        self._messages = _opening(self._research, self._question, self._chat.capacity)
        self._budget.open(self._chat.capacity - request_size(self._request()))
        self._done: set[Hashable] = set()
        while self._budget.actions:
            notice, reply, actions = self._next_valid_reply()
            self._budget.actions -= len(actions)
            match actions[0].arguments:
                case Answer() as answer:
                    return Draft(answer.claims, switch_to=answer.switch_to, remember=answer.remember)
                case NoAnswer():
                    return Draft(warnings=["budget_spent"] if self._budget.is_near_end else [])
            # The reply's reasoning is signed together with all that came before it, the notice too.
            for message in notice:
                self._append(message)
            self._append(reply)
            self._run_batch(actions)
        raise LimitExceeded(
            f"The model made {MAX_ACTIONS} tool calls without answering.", "Ask a narrower question."
        )

    def _next_valid_reply(self) -> tuple[list[User], Assistant, list[Action]]:
        feedback: list[str] = []
        while True:
            self._research.report(Step("asking"))
            notices = feedback + [prompts.ANSWER_NOW] * self._budget.is_near_end
            notice = [User("\n\n".join(notices))] if notices else []
            reply = self._chat.complete(self._request(*notice))
            try:
                actions = validate(reply, self._research, self._question.text, self._budget.actions)
            except Rejection as rejection:
                self._chat.trace.rejected(rejection.feedback)
                if not self._budget.repairs:
                    raise Unavailable(
                        "The model kept breaking the rules for calling tools.",
                        "Use a stronger model, or add this one with --answerer quick.",
                        code=rejection.code,
                    ) from None
                self._budget.repairs -= 1
                self._research.report(Step("repairing", rejection.code))
                feedback = [rejection.feedback]
            else:
                assert reply is not None
                return notice, reply, actions

    def _run_batch(self, actions: list[Action]) -> None:
        budget = self._budget
        reservations = [budget.reservation(action, self._research) for action in actions]
        if len(actions) == 1 and SMALLEST_RESULT.fits(budget.room):
            reservations = [SMALLEST_RESULT]
        promised = sum(reservations, Size())
        if not promised.fits(budget.room):
            for action in actions:
                self._append(ToolResult(action.call_id, to_json(NO_ROOM)))
            return
        for action, reservation in zip(actions, reservations, strict=True):
            self._research.cancellation.check()
            promised -= reservation
            room = (budget.room - promised).capped(budget.largest_result)
            room -= message_size(ToolResult(action.call_id, ""))
            identity = _identity(action)
            result = (
                DUPLICATE
                if identity in self._done
                else run_tool(self._research, action, self._question.text, room)
            )
            if result is not NO_ROOM:
                self._done.add(identity)
            self._append(ToolResult(action.call_id, to_json(result)))

    def _append(self, message: Message) -> None:
        self._budget.room -= message_size(message)
        if not Size().fits(self._budget.room):
            raise WindowFull(
                "The model filled its context without answering.",
                "Ask a narrower question, or use a model with a larger window.",
            )
        self._messages.append(message)

    def _request(self, *trailing: Message) -> Request:
        return Request((*self._messages, *trailing), self._research.tools)


def _opening(research: Research, question: Question, capacity: Size) -> list[Message]:
    roots = to_json({"roots": [describe_root(research, root) for root in research.trees]})
    context: tuple[Message, ...] = ()

    def opening(hits: str) -> list[Message]:
        return [System(prompts.EXPLORE), *context, User(f"{roots}\n\n{hits}Question: {question.text}")]

    def room() -> Size:
        return capacity - request_size(Request(tuple(opening("")), research.tools))

    context = question.context.build(
        room() - room().scaled(EXPLORING_SHARE).capped(EXPLORING_ROOM)
    ).messages()
    search = Search.model_construct(query=question.topic.query, globs=question.topic.globs)
    matches = _wiki_hits(research, question, room().scaled(FIRST_HITS_SHARE / 2))
    matches += search_result(research, search, room().scaled(FIRST_HITS_SHARE), FIRST_HITS).get("matches", [])
    if not matches:
        return opening("")
    return opening(f"A first search found these. Read before you cite.\n{to_json({'matches': matches})}\n\n")


def _wiki_hits(research: Research, question: Question, room: Size) -> list[dict[str, Any]]:
    if pages := [f"/{place.path}" for place in starting_pages(research, question.text)]:
        search = Search.model_construct(query=".md", mode="files", roots=research.wiki_roots, globs=pages)
        return list(search_result(research, search, room, len(pages)).get("matches", []))
    if pages := written_pages(research):
        search = Search.model_construct(query=question.topic.query, roots=research.wiki_roots, globs=pages)
        return list(search_result(research, search, room, FIRST_PAGES).get("matches", []))
    return []


def _identity(action: Action) -> Hashable:
    """The same for calls that differ only in spelling."""
    match action.arguments:
        case Read(start_line=start, end_line=end):
            return "read", action.place, start, end
        case List(offset=offset):
            return "list", action.place, offset or 0
        case Search() as search:
            lists = (frozenset(part or ()) for part in (search.roots, search.globs, search.exclude))
            return "search", search.query, search.mode or "ranked", bool(search.ignore_case), *lists
    return action.arguments.model_dump_json()
