"""The Ansible app."""

from activities.runner.apps.ansible.app import Ansible

ANSIBLE = Ansible()
