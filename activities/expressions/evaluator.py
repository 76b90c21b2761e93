"""The worker's side of the evaluator processes."""

import asyncio
import json
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from activities.runner.process.interpreter import python_module
from temporal_workflows import limits
from temporal_workflows.nodes.contract import Failed

_PROCESSES = 4
_TOO_COSTLY = (
    f"it took more than the limit of {limits.EXPRESSION_SECONDS} s of processor time "
    f"or {limits.EXPRESSION_MEMORY // limits.MB:,} MB of memory"
)


class Evaluator:
    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._slots = asyncio.Semaphore(_PROCESSES)

    async def evaluate(self, expression: str, variables: Mapping[str, Any]) -> Any:
        async with self._slots:
            line = await self._ask(json.dumps([expression, variables]).encode() + b"\n")
        answer = json.loads(line) if line.endswith(b"\n") else {"error": _TOO_COSTLY}
        if "error" in answer:
            raise Failed(f"The expression `{expression}` failed: {answer['error'].rstrip('.')}.", reason="error")
        return answer["value"]

    async def close(self) -> None:
        while self._idle:
            await _end(self._idle.pop())

    async def _ask(self, request: bytes) -> bytes:
        self._idle = [process for process in self._idle if process.returncode is None]
        process = self._idle.pop() if self._idle else await _start()
        assert process.stdin and process.stdout
        line = b""
        try:
            process.stdin.write(request)
            line = await process.stdout.readline()
            return line
        finally:
            if line.endswith(b"\n"):
                self._idle.append(process)
            else:
                await _end(process)


async def _start() -> Process:
    argv, options = python_module("activities.expressions.process")
    return await asyncio.create_subprocess_exec(
        *argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=2 * limits.RESULT_BYTES, **options
    )


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
