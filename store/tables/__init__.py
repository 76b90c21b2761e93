"""The tables. A change here needs a migration, and a test checks that the two agree.

Large columns come last in their tables, because SQLite reads a row from its start. An index that
serves a list in the order of the ids ends with `id`: SQLite's have it anyway, and PostgreSQL's do not.
"""

from store.tables.chat import messages as messages
from store.tables.checkups import checkups as checkups
from store.tables.checkups import examinations as examinations
from store.tables.definitions import resources as resources
from store.tables.definitions import revisions as revisions
from store.tables.definitions import secrets as secrets
from store.tables.definitions import snapshots as snapshots
from store.tables.definitions import workflows as workflows
from store.tables.guesses import guesses as guesses
from store.tables.locks import lock_claims as lock_claims
from store.tables.people import accounts as accounts
from store.tables.people import credentials as credentials
from store.tables.people import events as events
from store.tables.people import installation as installation
from store.tables.people import members as members
from store.tables.people import projects as projects
from store.tables.reruns import keepings as keepings
from store.tables.runners import stations as stations
from store.tables.running import approvals as approvals
from store.tables.running import approvers as approvers
from store.tables.running import executions as executions
from store.tables.running import lookups as lookups
from store.tables.running import outbox as outbox
from store.tables.running import pinned_commits as pinned_commits
from store.tables.running import pinned_requirements as pinned_requirements
from store.tables.running import runs as runs
from store.tables.signals import bot_users as bot_users
from store.tables.signals import bots as bots
from store.tables.signals import signal_tallies as signal_tallies
from store.tables.work import log_chunks as log_chunks
from store.tables.work import tasks as tasks
