"""What must be true after a fault run. Each check yields what is wrong."""

import json
import re
from collections import Counter, defaultdict
from itertools import groupby

from sqlalchemy import select

from quoth.platform.store.tables.conversations import Attempt, Turn
from quoth.platform.store.tables.metering import CreditAccount, ModelCall
from quoth.platform.store.tables.notices import Event
from tests.faults import witness
from tests.support.server import TERMINAL

# In credits for a million tokens. A token then costs a thousand times as many atoms.
INPUT_PRICE, OUTPUT_PRICE = 2, 7
GRANTED_ATOMS = 10**6 * 10**9
# Why a turn may fail here: its process, its database or its model did.
EXCUSED = re.compile(r"interrupted|database_unavailable|accounting_recovery|model_\w+|invalid_model_\w+")


def every_turn_ends_once(run):
    attempts, turns = _all(run, Attempt), _all(run, Turn)
    if strays := {turn.id for turn in turns} ^ run.askers.numbers.keys():
        yield f"turns that were accepted and lost, or stored twice: {strays}"
    writes = Counter((write.what, write.subject) for write in _writes(run))
    told = defaultdict(list)
    for event in sorted(_all(run, Event), key=lambda event: event.id):
        if event.type == "turn.updated":
            told[event.data["turn_id"]].append(event.data["status"])
    for turn in turns:
        # An ending is repeated when the lines that it cites change.
        steps = " ".join("ended" if status in TERMINAL else status for status, _ in groupby(told[turn.id]))
        if not re.fullmatch(f"(queued (preparing )?(generating )?ended ?){{{turn.current_attempt}}}", steps):
            yield f"{turn.id} had {turn.current_attempt} attempts, and its events say: {steps}"
    for attempt in attempts:
        endings, later = writes["ending", attempt.id], writes["after_ending", attempt.id]
        if (endings, later) != (1, 0) or attempt.status not in TERMINAL:
            yield f"{attempt.id} is {attempt.status}: it ended {endings} times, and changed {later} times since"
        if attempt.status == "failed" and not EXCUSED.fullmatch(attempt.failure["code"]):
            yield f"{attempt.id} failed for no fault of the run's: {attempt.failure}"
        if attempt.status in ("failed", "canceled") and (attempt.text or writes["citation", attempt.id]):
            yield f"{attempt.id} is {attempt.status}, and has an answer"
    last = {(attempt.turn_id, attempt.number): attempt for attempt in attempts}
    for turn in turns:
        shown, stored = run.askers.endings.get(turn.id), last[turn.id, turn.current_attempt]
        if shown and shown["status"] not in TERMINAL:
            yield f"{turn.id} was still {shown['status']} when its asker gave up"
        elif shown and (shown["status"], shown["text"]) != (stored.status, stored.text):
            yield f"{turn.id} was shown as {shown['status']}, and is now {stored.status} or has other text"
        if (echo := re.search(r"as number (\d+)", stored.text)) and not turn.question.startswith(
            f"Q{echo[1]}:"
        ):
            yield f"{turn.id} has another question's answer"
    if (answered := sum(attempt.status == "completed" for attempt in attempts)) < len(turns) / 5:
        yield f"only {answered} of {len(turns)} turns were answered"


def no_stale_worker_publishes(run):
    writes = _writes(run)
    for write in writes:
        # Whoever asked may stop a turn, through any server.
        if not write.held and write.detail != "canceled":
            yield f"{write.process} wrote {write.what} of {write.subject} without holding its job"
    for source in run.library.sources.values():
        order = {revision: place for place, revision in enumerate(run.library.history_of(source))}
        published = [w.detail.partition("-")[0] for w in writes if (w.what, w.subject) == ("sync", source)]
        places = [order.get(revision, -1) for revision in published]
        if places != sorted(places) or -1 in places:
            yield f"{source} went back to an earlier revision, or to one that never was: {places}"


def the_ledger_balances(run):
    """Against the model's own bill, and against the account."""
    calls, bill = _all(run, ModelCall), run.model.bill
    senders = {write.subject: write.process for write in _writes(run) if write.what == "call"}
    killed = {name for node in run.nodes for name in node.killed}
    if unrecorded := bill.keys() - {call.idempotency_key for call in calls}:
        yield f"calls that the ledger lacks: {unrecorded}"
    for call in calls:
        usage, *repeats = bill.get(call.idempotency_key, [None])
        cost, where = _cost(usage), f"{call.idempotency_key} ({call.state}, {call.error_code})"
        if repeats:
            yield f"{where} was sent {1 + len(repeats)} times"
        # An estimate is the price of the tokens on its own row, which include the input.
        reckoned = _cost({"prompt_tokens": call.input_tokens, "completion_tokens": call.output_tokens})
        is_estimate = call.estimated and call.state != "reserved"
        if is_estimate and (call.cost != reckoned or not call.input_tokens):
            yield f"{where} is estimated at {call.cost}, and its tokens make that {reckoned}"
        sent, written = run.model.sizes.get(call.idempotency_key, (call.input_tokens, 0))
        if is_estimate and (call.input_tokens > sent or call.output_tokens > written):
            yield f"{where} is estimated at more tokens than its request or its reply had bytes"
        if call.charged != call.cost or (call.cost < (cost or 0) and not is_estimate):
            yield f"{where} was billed {cost}, costs {call.cost} and was charged {call.charged}"
        if call.state == "settled" and call.idempotency_key not in bill:
            yield f"{where} never reached the model"
        if call.state == "settled" and cost is not None and (call.cost, call.estimated) != (cost, False):
            yield f"{where} was billed {cost} and settled at {call.cost}"
        if call.state == "released" and call.cost:
            yield f"{where} still costs {call.cost}"
        # A killed wiki run's calls wait for upkeep, which a short run does not.
        if call.state == "reserved" and (
            run.plan.waits_for_upkeep or call.attempt_id or senders[call.id] not in killed
        ):
            yield f"{where} was left open"
    attempts = {attempt.id: attempt for attempt in _all(run, Attempt)}
    for call in calls:
        is_lost = (call.state, call.error_code) == ("unknown", "interrupted")
        if is_lost and call.attempt_id and attempts[call.attempt_id].status == "completed":
            yield f"{call.idempotency_key} led to an answer, and was never settled"
    [account] = _all(run, CreditAccount)
    reserved = sum(call.cost for call in calls if call.state == "reserved")
    settled = sum(call.cost for call in calls) - reserved
    held, due = (
        (account.reserved, account.settled, account.balance),
        (reserved, settled, GRANTED_ATOMS - reserved - settled),
    )
    if held != due:
        yield f"the account has reserved, settled and left {held}, and its calls make that {due}"


def the_store_is_mended(run):
    """By Git's own judgement. That no damage passed for an empty repository is checked with the revisions."""
    if (checked := run.store.run("fsck", "--full")).status != 0:
        yield f"the repository's copy is still damaged: {checked.complaint}"


def every_citation_opens(run):
    for turn in run.askers.endings.values():
        if turn["status"] == "completed" and not (turn["citations"] or turn["warnings"]):
            yield f"{turn['id']} cites nothing"
        for citation in turn["citations"]:
            path = f"citations/{citation['id']}"
            opened = run.people.get(path)
            run.opened[opened["mode"]] += 1
            if opened["mode"] not in ("source", "wiki"):
                yield f"{path} does not open: {opened}"
                continue
            said = re.search(rf"it is (edition \d+) \S*{citation['id']}", turn["text"])
            if said and said[1] not in opened["text"]:
                yield f"{path} is not what the model read"
            for lines in opened.get("originals", [opened]):
                run.opened["since_changed"] += lines["state"] != "same"
                text = (
                    run.library.history_of(lines["source_id"])
                    .get(lines["revision"], {})
                    .get(lines["path"], "")
                )
                if not text or lines["text"] != "\n".join(
                    text.split("\n")[lines["start_line"] - 1 : lines["end_line"]]
                ):
                    yield f"{path} is not the text of its revision: {lines}"
                if (
                    lines is opened
                    and run.people.call("GET", f"{path}/original", allowed=[404, 409]) != text.encode()
                ):
                    yield f"{path} has lost its original"


def nothing_crashed(run):
    for log in sorted(run.folder.glob("*.log")):
        for line in log.read_text().splitlines():
            entry = json.loads(line) if line.startswith('{"time"') else {}
            is_error = entry.get("level") in ("error", "critical") and entry["event"] != "settlement_failed"
            if is_error or line.startswith("Traceback"):
                yield f"{log.name}: {line}"
    if run.database.is_sqlite and (found := witness.rows(run.database, "PRAGMA integrity_check")) != [
        ("ok",)
    ]:
        yield f"SQLite is damaged: {found}"


def _cost(usage):
    """None unless the reply had sound counts."""
    if not usage or usage["prompt_tokens"] < 0:
        return None
    return 1000 * (INPUT_PRICE * usage["prompt_tokens"] + OUTPUT_PRICE * usage["completion_tokens"])


def _all(run, table):
    with run.database.read() as db:
        return db.scalars(select(table)).all()


def _writes(run):
    return witness.rows(run.database, "SELECT * FROM seen_writes ORDER BY id")
