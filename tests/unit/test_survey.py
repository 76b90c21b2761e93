import pytest

from temporal_workflows.errors import Invalid
from temporal_workflows.values.survey import SurveyVar, apply_survey


def variable(kind="", name="v", **fields):
    choices = [{"name": value, "value": value} for value in ("a", "b", "1", "true")]
    return SurveyVar(name=name, type=kind, values=choices if kind in ("enum", "select") else None, **fields)


@pytest.mark.parametrize(
    ("kind", "given", "stored"),
    [
        ("", "text", "text"),
        ("", "", ""),
        ("", 42, "42"),
        ("", True, "true"),
        ("text", {"a": [1, "é"]}, '{"a":[1,"é"]}'),
        ("int", 42, "42"),
        ("int", 0, "0"),
        ("int", "-42", "-42"),
        ("int", "010", "10"),
        ("int", 10**30, "1" + "0" * 30),
        ("enum", "a", "a"),
        ("enum", 1, "1"),
        ("enum", True, "true"),
        ("select", "a", ["a"]),
        ("select", ["b", 1], ["b", "1"]),
        ("select", [], []),
        ("json", {"a": [1, None]}, {"a": [1, None]}),
        ("json", "42", "42"),
        ("json", False, False),
    ],
)
def test_a_value_is_stored_in_its_types_form(kind, given, stored):
    assert apply_survey([variable(kind)], {"v": given}) == {"v": stored}


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        *(("int", given) for given in ("hunter2", "1.5", 1.5, True, " 1", "1\n", "+1", "1_000", "٣", [1])),
        *(("enum", given) for given in ("hunter2", "A", ["a"], {"a": 1})),
        *(("select", given) for given in ("hunter2", ["a", "hunter2"], [["a"]], [None])),
        ("secret", "hunter2"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_name_and_not_quoted(kind, given):
    with pytest.raises(Invalid, match='"v"') as refusal:
        apply_survey([variable(kind)], {"v": given})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("given", [{}, {"v": None}])
def test_the_default_fills_in_for_no_value(given):
    assert apply_survey([variable("int", default_value="3")], given) == {"v": "3"}
    assert apply_survey([variable("select", default_value=["a", "b"])], given) == {"v": ["a", "b"]}
    assert apply_survey([variable()], given) == {}


@pytest.mark.parametrize("empty", [None, "", []])
def test_an_empty_value_is_no_value_for_a_required_variable(empty):
    assert apply_survey([variable(required=True, default_value="d")], {"v": empty}) == {"v": "d"}
    with pytest.raises(Invalid, match="first, second"):
        apply_survey([variable(name=name, required=True) for name in ("first", "second")], {"first": empty})


@pytest.mark.parametrize(("given", "stored"), [(0, "0"), (False, "false")])
def test_zero_and_false_are_values(given, stored):
    assert apply_survey([variable(required=True, default_value="d")], {"v": given}) == {"v": stored}


@pytest.mark.parametrize(("kind", "default"), [("int", "many"), ("enum", "z"), ("select", ["z"]), ("secret", "s")])
def test_a_default_must_fit_its_variable(kind, default):
    with pytest.raises(ValueError, match="default"):
        variable(kind, default_value=default)


def test_the_values_may_take_256_kb_in_all():
    fitting = "x" * (256 * 1024 - len('{"v":""}'))
    assert apply_survey([variable()], {"v": fitting}) == {"v": fitting}
    with pytest.raises(Invalid, match="256 KB"):
        apply_survey([variable()], {"v": fitting[1:] + "é"})
