"""One module for each kind of program that a template can run."""

from activities.runner.apps.ansible import ANSIBLE
from activities.runner.apps.base import App
from activities.runner.apps.scripts import BASH, POWERSHELL, PULUMI, PYTHON
from activities.runner.apps.terraform.app import TERRAFORM

APPS: dict[str, App] = {
    "ansible": ANSIBLE,
    "bash": BASH,
    "powershell": POWERSHELL,
    "pulumi": PULUMI,
    "python": PYTHON,
    "terraform": TERRAFORM,
    "tofu": TERRAFORM,
    "terragrunt": TERRAFORM,
}
