"""One module for each kind of program that a template can run."""

from activities.runner.apps.base import App
from activities.runner.apps.scripts import BASH, PYTHON

APPS: dict[str, App] = {
    "bash": BASH,
    "python": PYTHON,
}
