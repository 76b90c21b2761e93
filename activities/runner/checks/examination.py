"""Checks a project's needs on this machine."""

import asyncio

from activities.runner.checks import isolation, programs, repositories
from activities.runner.checks.needs import Needs, RepositoryNeeds
from activities.runner.runner import Runner
from temporal_workflows.findings import Finding

_REPOSITORIES_AT_ONCE = 16


async def examine(runner: Runner, needs: Needs) -> list[Finding]:
    turns = asyncio.Semaphore(_REPOSITORIES_AT_ONCE)

    async def in_turn(wanted: RepositoryNeeds) -> list[Finding]:
        async with turns:
            return await repositories.check(runner, needs.project_id, wanted)

    checks = asyncio.to_thread(programs.check, needs.templates, runner.env), *map(in_turn, needs.repositories)
    return [finding for found in (isolation.check(runner.policy), *await asyncio.gather(*checks)) for finding in found]
