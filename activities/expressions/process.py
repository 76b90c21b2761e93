"""An evaluator process. It reads `[expression, variables]` and writes `{"value"}` or `{"error"}`, a line each."""

import json
import re
import resource
import signal
import sys
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import cel
from cel.stdlib import STDLIB_FUNCTIONS

from activities.expressions.formatting import format_text, shown
from temporal_workflows import limits
from temporal_workflows.values.expressions import SORT_PAIRS, with_calls_renamed, with_sort_by_expanded
from temporal_workflows.values.time_accessors import TIME_ACCESSORS

_WHOLE_NUMBERS = range(-(2**63), 2**63)
# The library's `size` counts a string's bytes where CEL counts code points.
_REPLACED = {"size": len, **TIME_ACCESSORS}
# A function of the library cannot be replaced under its own name.
_NEW_NAMES = {name: f"{name}_" for name in _REPLACED}
_QUOTED_NEW_NAME = re.compile(rf"'({'|'.join(_REPLACED)})_'")
_MEMORY = f"{limits.EXPRESSION_MEMORY // limits.MB:,} MB"


def chunk(items: list[Any], size: int) -> list[list[Any]]:
    if not isinstance(items, list) or type(size) is not int or size < 1:
        raise ValueError("it takes a list and a size of at least 1")
    return [items[start : start + size] for start in range(0, len(items), size)]


_FUNCTIONS: dict[str, Any] = {
    **STDLIB_FUNCTIONS,
    "chunk": chunk,
    "format": format_text,
    "now": lambda: datetime.now(UTC),
    SORT_PAIRS: lambda pairs: [item for _, item in sorted(pairs, key=lambda pair: pair[0])],
    **{_NEW_NAMES[name]: function for name, function in _REPLACED.items()},
}


@lru_cache(256)
def _compile(expression: str) -> cel.Program:
    return cel.compile(with_calls_renamed(with_sort_by_expanded(expression), _NEW_NAMES))


def _whole_number(digits: str) -> int:
    """CEL would round a larger one to a float, and say nothing."""
    if int(digits) not in _WHOLE_NUMBERS:
        raise OverflowError("it reads a whole number that does not fit CEL's 64 bits")
    return int(digits)


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime | timedelta):
        return shown(value)
    if isinstance(value, cel.OptionalValue):
        return value.or_value(None)
    raise TypeError(f"its value holds {type(value).__name__}, which JSON cannot")


def _missing_path(expression: str, key: str) -> str:
    """CEL names only the last step."""
    step = rf"""(?:\s*\.\s*{re.escape(key)}\b|\[\s*["']{re.escape(key)}["']\s*\])"""
    found = re.search(rf"""\b[A-Za-z_]\w*(?:\.\w+|\[[^\[\]]*\])*?{step}""", expression)
    return f"the path {found[0] if found else key} is missing"


def answer(request: str) -> str:
    expression = ""
    try:
        expression, variables = json.loads(request, parse_int=_whole_number)
        value = _compile(expression).execute(cel.Context(variables, _FUNCTIONS))
        # CEL's maps have no order, and a result must not change from one run to the next.
        text = json.dumps(
            value, default=_as_json, allow_nan=False, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        if len(text.encode()) > limits.RESULT_BYTES:
            raise ValueError(f"its value is larger than the limit of {limits.RESULT_BYTES // limits.KB} KB")
        return f'{{"value":{text}}}'
    except KeyError as error:
        return json.dumps({"error": _missing_path(expression, str(error.args[0]))})
    except Exception as error:
        # The library wraps what a function raises, and keeps only its text.
        if isinstance(error, MemoryError) or "call failed: MemoryError" in str(error):
            return json.dumps({"error": f"it took more than the limit of {_MEMORY} of memory"})
        return json.dumps({"error": _QUOTED_NEW_NAME.sub(r"'\1'", str(error))[:500] or type(error).__name__})


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (limits.EXPRESSION_MEMORY, limits.EXPRESSION_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for request in sys.stdin:
        # The default action ends this process, even inside the library and after the server has died.
        signal.setitimer(signal.ITIMER_PROF, limits.EXPRESSION_SECONDS)
        print(answer(request), flush=True)


if __name__ == "__main__":
    main()
