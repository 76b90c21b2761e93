"""The sentences of a rerun's preview."""

from temporal_workflows.rerun.past import Past

CHOSEN = "The rerun starts again here."
RESUMED = "It opens again, and keeps what it can of what is inside."
REVISITED = "It opens again only to ask an approval inside."
ENDS = "It ends the run."
ON_FAILURE = "It runs only after a failure or a rejection."
IF_TAKEN = "It runs if its branch is taken."
IN_NEW_PASSES = "It runs in each pass that had not begun, if there is one."
ASKS_INSIDE = "It has an approval inside, which is asked again."
HANDLED_INSIDE = "A task handled a failure inside it, so it repeats whole."
IN_ORDER = "Its branches build on each other, so it repeats whole."

_UNFINISHED = {
    "stopped": "It was stopped.",
    "timeout": "It timed out.",
    "rejected": "It was rejected.",
    "lost": "It was lost, and may have done some or all of its work.",
}


def unfinished(past: Past | None) -> str:
    return _UNFINISHED.get(past.reason or past.status, "It failed.") if past else "It has no result to keep."


def after(key: str, past: Past | None) -> str:
    return f'It follows "{key}", which runs.' if not past or past.status in ("success", "skipped") else unfinished(past)


def to_ask(past: Past | None) -> str:
    if past and past.change:
        return past.change
    return "It guards something that runs." if past and past.status == "success" else unfinished(past)


def undone_by(label: str) -> str:
    return f'Its "{label}" ran, and may have undone the rest, so it repeats whole.'


def planned_for(key: str) -> str:
    return f'"{key}" applies its plan, and an old plan is never applied.'


def kept(past: Past) -> str:
    if past.is_kept_anyway:
        return f"{past.change} It is kept all the same."
    if past.status == "success":
        return "It succeeded."
    return f"{unfinished(past)} The run went on without it."
