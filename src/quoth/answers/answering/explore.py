"""The `explore` answerer: a model searches, lists and reads until it can answer."""

import math
from dataclasses import dataclass, replace

from quoth.answers.answering import optional_tools, prompts
from quoth.answers.answering.budget import MAX_ACTIONS, Budget, Window
from quoth.answers.answering.early import EarlyClaims
from quoth.answers.answering.following import ExploreFollower
from quoth.answers.answering.opening import Findings, opening
from quoth.answers.answering.overflow import compacting_on_overflow
from quoth.answers.answering.research import Draft, Question, Research
from quoth.answers.answering.tools import Answer, Ending
from quoth.answers.answering.validation import Action, Rejection, cut_off, is_prose, model_tools, validate
from quoth.base.errors import InvalidInput, LimitExceeded, NotFound, QuothError, Unavailable
from quoth.base.progress import Step
from quoth.knowledge.retrieval.tools.results import Json, NoRoom, Room, to_json, to_text, with_evidence_ids
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Message, Request, ToolResult, ToolSchema, User
from quoth.lib.llm.sizing import Size, message_size, request_size
from quoth.platform.metering.chat import Chat

# In less, the schemas for history and references would take the room of a read, and one hunk would not fit.
LEAST_TOKENS_FOR_ALL_TOOLS = 4500
# Another call can get round these. Any other `Unavailable` is the machine's trouble, and ends the turn.
AVOIDABLE = ("target_unavailable", "folder_missing", "history_timeout")
DUPLICATE = InvalidInput(
    "You already have this result.", "Change the call, or answer.", code="duplicate_action"
)


@dataclass(frozen=True, slots=True)
class Assignment:
    """What the loop is run for. The default is to answer a question."""

    prompt: str = prompts.EXPLORE
    # The evidence of the first request, in place of what a search for the question finds.
    first: Json | None = None
    most_replies: float = math.inf


ANSWERING = Assignment()


def explore(
    research: Research,
    question: Question,
    chat: Chat,
    early: EarlyClaims | None,
    assignment: Assignment = ANSWERING,
) -> Draft:
    """Let the model call tools until it answers or gives up.

    After an overflow the loop starts again, with all that it has found in its first message. The replies cannot
    be kept, as providers sign each together with the earlier turns, which have now been compacted.
    """
    budget = Budget(research.cancellation, assignment.most_replies)
    findings = Findings(with_evidence_ids(assignment.first, research.evidence.name))
    return compacting_on_overflow(
        question,
        lambda: _Exploration(research, question, chat, early, budget, findings, assignment.prompt).run(),
    )


class _Exploration:
    """One run of the loop, from the first request on."""

    def __init__(
        self,
        research: Research,
        question: Question,
        chat: Chat,
        early: EarlyClaims | None,
        budget: Budget,
        findings: Findings,
        prompt: str,
    ) -> None:
        self._research = research
        self._question = question.text
        self._chat = chat
        self._early = early
        self._budget = budget
        has_history = any(map(research.roots.has_history, research.roots.trees))
        has_room = chat.capacity.tokens >= LEAST_TOKENS_FOR_ALL_TOOLS
        optional = optional_tools.of_use(research) if has_room else []
        self._tools = model_tools(with_history=has_history and has_room, has_room=has_room, optional=optional)
        self._schemas = tuple(
            ToolSchema(each.name, each.description, each.schema) for each in self._tools.values()
        )
        capacity = chat.capacity - request_size(Request((), self._schemas))
        messages = opening(research, question, capacity, findings, prompt)
        self._window = Window(messages, capacity - sum(map(message_size, messages), Size()))
        self._findings = findings
        self._is_short_of_credits = False

    def run(self) -> Draft:
        """Ask the model and run its calls, again and again, until a call ends the turn."""
        while self._budget.actions:
            exchange, actions = self._next_valid_reply()
            self._budget.actions -= len(actions)
            if isinstance(ending := actions[0].tool, Ending):
                return ending.draft(is_budget_spent=self._is_near_end)
            if self._early:
                self._early.start_over()
            self._research.catch_up()
            self._window.append(*exchange)
            self._run_batch(actions)
        raise LimitExceeded(
            f"The model made {MAX_ACTIONS} tool calls without answering.", "Ask a narrower question."
        )

    @property
    def _is_near_end(self) -> bool:
        return self._budget.is_near_end or self._window.is_near_end or self._is_short_of_credits

    def _next_valid_reply(self) -> tuple[list[Message], list[Action]]:
        """Ask until a reply keeps the rules. Gives the messages to keep, and the reply's calls.

        A notice that was sent is kept with the reply, whose reasoning is signed together with it.
        """
        feedback: list[str] = []
        while True:
            self._research.report(Step("asking"))
            so_far = Request(tuple(self._window.messages), self._schemas)
            self._is_short_of_credits = not self._chat.can_pay_for_another(so_far)
            notices = [*feedback, prompts.ANSWER_NOW] if self._is_near_end else feedback
            notice: list[Message] = [User("\n\n".join(notices))] if notices else []
            try:
                reply = self._ask(notice)
                actions = validate(reply, self._tools, self._research, self._question, self._budget.actions)
            except Rejection as rejection:
                self._spend_repair(rejection)
                feedback = [rejection.feedback]
            else:
                assert reply is not None
                return [*notice, reply], actions

    def _ask(self, notice: list[Message]) -> Assistant | None:
        """A reply that is cut off has cost the whole output limit, so a turn gets one more try, not five."""
        if self._budget.replies < 1:
            raise LimitExceeded("The model used all its replies without answering.")
        self._budget.replies -= 1
        follower = (
            ExploreFollower(self._early, Answer.offers["model"].name, is_prose) if self._early else None
        )
        try:
            return self._chat.complete(Request((*self._window.messages, *notice), self._schemas), follower)
        except ModelFailure as failure:
            if failure.code != "model_cut_off" or self._budget.was_cut_off or not self._budget.repairs:
                raise
            self._budget.was_cut_off = True
            raise cut_off() from None

    def _spend_repair(self, rejection: Rejection) -> None:
        self._chat.trace.rejected(rejection.feedback)
        if not self._budget.repairs:
            raise Unavailable(
                "The model kept breaking the rules for calling tools.",
                "Use a stronger model, or add this one with --answerer quick.",
                code=rejection.code,
            ) from None
        self._budget.repairs -= 1
        self._research.report(Step("repairing", rejection.code))

    def _run_batch(self, actions: list[Action]) -> None:
        """Run one reply's calls in order, or none of them if their results would not all fit."""
        window = self._window
        reservations = window.reservations(actions)
        promised = sum(reservations, Size())
        if not promised.fits(window.room):
            window.append(*(ToolResult(action.call_id, to_json(_error(NoRoom()))) for action in actions))
            return
        for action, reservation in zip(actions, reservations, strict=True):
            self._research.cancellation.check()
            promised -= reservation
            size = (window.room - promised).capped(window.largest_result)
            result = self._result(action, Room(size - message_size(ToolResult(action.call_id, ""))))
            # Only now does evidence get an id, so nothing can be cited that the model was not shown.
            text = to_text(with_evidence_ids(result, self._research.evidence.name))
            if result.get("error") not in (NoRoom.code, DUPLICATE.code):
                # One that had no room may fit in a smaller batch.
                self._findings.results[action.identity] = f"{action.described}\n{text}"
            window.append(ToolResult(action.call_id, text))

    def _result(self, action: Action, room: Room) -> Json:
        """Run one call. A mistake that the model can put right is its result."""
        if action.identity in self._findings.results:
            return _error(DUPLICATE)
        context = replace(action.context, room=room.at_most(action.tool.max_result_bytes))
        try:
            return action.tool.run(context)
        except (NoRoom, InvalidInput, NotFound, Unavailable) as error:
            if isinstance(error, Unavailable) and error.code not in AVOIDABLE:
                raise
            return _error(error)


def _error(error: QuothError) -> Json:
    return {"error": error.code, "hint": str(error)[:300]}
