"""What an attempt has really done, as stage names and counts. What names a query or a path is in `live`."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from quoth.base.progress import Step

Stage = Literal[
    "searching", "listing", "reading", "opening_ref", "asking", "repairing", "retrying", "compacting"
]
STAGES = get_args(Stage)
MAX_STEPS = 100


@dataclass(slots=True)
class ActivityStep:
    stage: Stage
    count: int


@dataclass(slots=True)
class Activity:
    # The latest steps, with repeats of one stage folded together.
    steps: list[ActivityStep] = field(default_factory=list)
    totals: dict[Stage, int] = field(default_factory=dict)
    sources_read: int = 0

    def record(self, step: Step) -> None:
        stage = next((known for known in STAGES if known == step.stage), None)
        if stage is None:
            return
        self.totals[stage] = self.totals.get(stage, 0) + 1
        if self.steps and self.steps[-1].stage == stage:
            self.steps[-1].count += 1
        else:
            self.steps.append(ActivityStep(stage, 1))
            self.steps = self.steps[-MAX_STEPS:]

    def to_json(self) -> dict[str, Any]:
        steps = [[step.stage, step.count] for step in self.steps]
        return {"steps": steps, "totals": dict(self.totals), "sources_read": self.sources_read}

    @classmethod
    def from_json(cls, stored: Any) -> "Activity":
        """A stored activity. Stages and counts that are not known are dropped, and the rest is still shown."""
        match stored:
            case {"steps": list(steps), "totals": dict(totals), "sources_read": sources}:
                return cls(
                    [ActivityStep(*step) for step in steps if _is_known(step)],
                    {stage: count for stage, count in totals.items() if _is_known([stage, count])},
                    sources if _is_count(sources) else 0,
                )
        return cls()


def _is_known(step: Any) -> bool:
    return isinstance(step, list) and len(step) == 2 and step[0] in STAGES and _is_count(step[1])


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0
