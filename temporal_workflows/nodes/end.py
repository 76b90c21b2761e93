from typing import Any, Literal

from pydantic import BaseModel

from temporal_workflows.nodes.contract import BuiltInControl, Flow


class End(BuiltInControl):
    """Ends the run from any depth, with a status and an output. `finally` branches run after it."""

    kind, title, group = "end", "End", "control"
    ends_the_run = True

    class Config(BaseModel):
        status: Literal["success", "failed"] = "success"
        output: Any = None

    async def run(self, flow: Flow, config: Config) -> Any:
        await flow.end(config.status, config.output)
        return config.output
