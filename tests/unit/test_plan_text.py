"""What is kept of a plan that does not fit."""

import re

import pytest

from activities.chat.card import cut
from temporal_workflows import limits
from temporal_workflows.values.json_values import size
from temporal_workflows.values.outputs import checked_outputs
from tests.support.terraform import plan_output


def shown_and_hidden(text):
    notices = re.findall(r"Not shown: (\d+) of", text)
    return text.count("  - destroy "), sum(map(int, notices))


def test_the_list_of_destroys_may_pass_the_limit_of_other_outputs():
    assert size(plan_output(150, 1)) <= limits.OUTPUT_BYTES
    assert shown_and_hidden(plan := plan_output(150, 2000)) == (2000, 0)
    assert checked_outputs({"plan": plan}).values == {"plan": plan}


def test_what_does_not_fit_is_counted_also_after_a_second_cut():
    plan = plan_output(0, 5000)
    assert size(plan) <= limits.PLAN_TEXT_BYTES
    for text in (plan, cut(plan, 2700)):
        assert sum(shown_and_hidden(text)) == 5000 and text.splitlines()[2].startswith("[…] Not shown: ")


@pytest.mark.parametrize("before", ["Apply? ", "Apply?\n", "word " * 1000, "Apply?\n" + "a line\n" * 1000], ids=len)
def test_the_summary_of_each_plan_outlasts_the_text_around_it(before):
    text = cut(f"{before}{plan_output(150, 3)}\nAnd then:\n{plan_output(20, 4)}", 2700)
    assert len(text) <= 2700 and shown_and_hidden(text) == (7, 0) and "cut here" in text.splitlines()[-1]
    assert "150 to change, 3 to destroy." in text and "20 to change, 4 to destroy." in text
