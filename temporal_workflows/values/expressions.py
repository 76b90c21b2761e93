"""What can be known of a CEL expression without running it. Activities evaluate it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

import cel
from cel.stdlib import STDLIB_FUNCTIONS

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.values.placeholders import ROOTS, Use
from temporal_workflows.values.time_accessors import TIME_ACCESSORS, time_zone

# Strings, raw or not and in either quote, and comments: what is in them is not code.
_TEXT = "|".join(
    [
        *(rf"[bB]?[rR]{mark}{{3}}.*?{mark}{{3}}|[bB]?[rR]{mark}[^{mark}]*{mark}" for mark in "\"'"),
        *(rf"{mark}{{3}}(?:\\.|[^\\])*?{mark}{{3}}|{mark}(?:\\.|[^{mark}\\])*{mark}" for mark in "\"'"),
        r"//[^\n]*",
    ]
)
_ROOT = re.compile(rf"""{_TEXT}|(?<![\w.])(?P<root>{"|".join(ROOTS)})\b""", re.DOTALL)
_MEMBER = re.compile(r"""\s*\.\s*(?P<name>\w++)(?!\s*\()|\s*\[\s*(?P<quote>["'])(?P<quoted>[^"'\\]*)(?P=quote)\s*\]""")
_MACROS = "map|filter|all|exists|exists_one|existsOne|sortBy"
_BRACKET = re.compile(rf"{_TEXT}|(?P<macro>\.\s*(?:{_MACROS})\s*\(\s*(?P<bound>\w*))|(?P<bracket>[()])", re.DOTALL)
_SORT_BY = re.compile(rf"{_TEXT}|\.\s*sortBy\s*\(\s*(?P<bound>\w+)\s*,|[()]", re.DOTALL)
SORT_PAIRS = "sortBy_"
_TYPE_NAMES = "int uint double bool string bytes list map null_type type"


def _counts(function: Callable[..., Any]) -> range:
    """How many arguments it takes."""
    parameters = signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return range(1, _MANY)
    return range(sum(parameter.default is parameter.empty for parameter in parameters), len(parameters) + 1)


_MANY = limits.EXPRESSION_LENGTH
# These can be called either way: `trim(x)` is `x.trim()`.
_EITHER = {
    **{name: _counts(function) for name, function in STDLIB_FUNCTIONS.items()},
    "size": range(1, 2),
    "chunk": range(2, 3),
    "format": range(2, 3),
}
_FUNCTIONS = {
    **_EITHER,
    **dict.fromkeys(("int", "uint", "double", "string", "bytes", "timestamp", "duration", "type", "dyn"), range(1, 2)),
    **dict.fromkeys(("has", "optional.of", "optional.ofNonZeroValue"), range(1, 2)),
    **dict.fromkeys(("now", "optional.none"), range(1)),
}
_METHODS = {
    **{name: range(counts.start - 1, counts.stop - 1) for name, counts in _EITHER.items() if "." not in name},
    **dict.fromkeys(("startsWith", "endsWith", "matches", "or", "orValue"), range(1, 2)),
    **dict.fromkeys(("hasValue", "value"), range(1)),
    **dict.fromkeys(TIME_ACCESSORS, range(2)),
    **dict.fromkeys(_MACROS.split("|"), range(2, 3)),
    "map": range(2, 4),
}
_IN_A_NAMESPACE = "|".join(name.replace(".", r"\s*\.\s*") for name in _FUNCTIONS if "." in name)
_CALLED = rf"(?P<called>{_IN_A_NAMESPACE}|(?:\.\s*)?(?!in\b)[A-Za-z_]\w*+)\s*\("
_TOKEN = re.compile(rf"{_TEXT}|{_CALLED}|\.?\w+|\S", re.DOTALL)


@dataclass
class _Call:
    name: str
    """A method's begins with a dot. A bracket that is no call has none."""
    tokens: list[str] = field(default_factory=list)
    """Those between its own brackets, and not inside further ones."""


def paths(expression: str) -> Iterator[list[str]]:
    """Each root that is read, with the names that are asked of it in turn."""
    for match in _ROOT.finditer(expression):
        if match["root"]:
            path, end = [match["root"]], match.end()
            while member := _MEMBER.match(expression, end):
                path.append(member["name"] or member["quoted"])
                end = member.end()
            yield path


def uses(expression: str) -> list[Use]:
    return list(dict.fromkeys(Use(root, next(iter(names), None)) for root, *names in paths(expression)))


def with_calls_renamed(expression: str, new_names: Mapping[str, str]) -> str:
    calls = re.compile(rf"{_TEXT}|(?P<call>\b(?:{'|'.join(new_names)})(?=\s*\())", re.DOTALL)
    return calls.sub(lambda match: new_names[match["call"]] if match["call"] else match[0], expression)


def with_sort_by_expanded(expression: str) -> str:
    """The library lacks this macro, so `.sortBy(x, key)` becomes a `map` to pairs of key and item, which are sorted."""
    closers: list[str] = []

    def expanded(match: re.Match[str]) -> str:
        if name := match["bound"]:
            closers.append(f", {name}]).{SORT_PAIRS}()")
            return f".map({name}, ["
        if match[0] == "(":
            closers.append(")")
        return closers.pop() if match[0] == ")" else match[0]

    return _SORT_BY.sub(expanded, expression)


def check_expression(expression: str) -> None:
    if len(expression) > limits.EXPRESSION_LENGTH:
        raise Invalid(f"it is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters")
    bound = set(macro_variables(expression))
    try:
        program = cel.compile(expression)
    except ValueError as error:
        cause = str(error).rpartition(f"{expression}': ")[2].partition("\n")[0].partition(" expecting ")[0]
        raise Invalid(f"it is not valid CEL ({cause.removeprefix('ERROR: <input>:')})") from error
    calls = list(_calls(expression))
    for call in calls:
        _check_call(call)
    namespaces = {call.name.rpartition(".")[0] for call in calls}
    for name in filter(str.isidentifier, program.variables()):
        if name not in (*ROOTS, *bound, *namespaces, *_TYPE_NAMES.split()):
            hint = ' Write nodes["my-key"] for a key with a hyphen' if "-" in expression else ""
            raise Invalid(f'"{name}" is not one of {", ".join(ROOTS)}.{hint}'.rstrip("."))


def _calls(expression: str) -> Iterator[_Call]:
    """For an expression that compiles. The library tells only the names, and not how each is called."""
    opened = [_Call("")]
    for token in _TOKEN.finditer(expression):
        if token[0] in (")", "]", "}"):
            if (closed := opened.pop()).name:
                yield closed
        elif not token[0].startswith("//"):
            opened[-1].tokens.append(token[0])
            if token["called"] or token[0] in ("(", "[", "{"):
                opened.append(_Call("".join((token["called"] or "").split())))


def _check_call(call: _Call) -> None:
    name, is_method = call.name.removeprefix("."), call.name.startswith(".")
    own, others = (_METHODS, _FUNCTIONS) if is_method else (_FUNCTIONS, _METHODS)
    if name in others and name not in own:
        raise Invalid(f'"{name}" is called as {f"{name}(x)" if is_method else f"x.{name}(…)"}')
    if name not in own:
        hint = "".join(f". Write {known}(…)" for known in _FUNCTIONS if known.endswith(f".{name}"))
        raise Invalid(f'it calls "{name}", which is not a known function{hint}')
    given, counts = call.tokens.count(",") + bool(call.tokens), own[name]
    if given not in counts:
        wanted = f"at least {counts.start}" if len(counts) > 3 else " or ".join(map(str, counts))
        raise Invalid(f'"{name}" takes {wanted} argument{"" if wanted in ("1", "at least 1") else "s"}, not {given}')
    if name in TIME_ACCESSORS and (zone := re.fullmatch(r"""(["'])([^"'\\]*)\1""", "".join(call.tokens))):
        try:
            time_zone(zone[2])
        except ValueError as error:
            raise Invalid(str(error)) from error


def macro_variables(expression: str) -> Iterator[str]:
    """Also refuses deep nesting: each level multiplies the work by the length of a list."""
    open_brackets: list[bool] = []
    for match in _BRACKET.finditer(expression):
        if match["bracket"] == ")":
            del open_brackets[-1:]
        elif match["macro"] or match["bracket"]:
            open_brackets.append(bool(match["macro"]))
            if sum(open_brackets) > limits.MACRO_NESTING:
                raise Invalid(f"it nests macros, such as map and filter, more than {limits.MACRO_NESTING} deep")
        if match["bound"]:
            yield match["bound"]
