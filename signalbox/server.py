"""`signalbox serve`. Most of its start is imports, so the embedded Temporal is started ahead of them."""

import gc
from contextlib import AbstractAsyncContextManager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from signalbox.installation.data_directory import own_data_directory
from signalbox.installation.reserve import release_spare
from signalbox.monitoring.monitor import monitoring
from signalbox.serving.lifetime import raise_open_file_limit
from signalbox.serving.ports import listen
from signalbox.settings import Settings
from signalbox.temporal.client import forward_temporal_logs
from signalbox.temporal.embedded import embedded_temporal

if TYPE_CHECKING:
    from signalbox.roles.both import OnReady


async def serve(settings: Settings, on_ready: "OnReady | None" = None) -> None:
    """Runs until SIGINT or SIGTERM. Running tasks go on, and the next start picks them up."""
    raise_open_file_limit()
    forward_temporal_logs()
    async with monitoring(settings) as monitor:
        with own_data_directory(settings.data_dir), listen(settings.host, settings.port, "--port") as listener:
            release_spare(settings.data_dir)
            async with _temporal(settings) as address:
                from signalbox.roles.both import serve_both

                await serve_both(settings, monitor, listener, address, on_ready)


def _temporal(settings: Settings) -> AbstractAsyncContextManager[str]:
    if settings.temporal_address:
        return nullcontext(settings.temporal_address)
    return embedded_temporal(
        settings.data_dir / "temporal",
        port=settings.temporal_port,
        ui_port=settings.temporal_ui_port,
        namespace=settings.temporal_namespace,
        binary=settings.temporal_binary,
        meanwhile=_import_roles,
    )


def _import_roles() -> None:
    """What they load stays for good, so the collector need not walk it."""
    gc.disable()
    import_module("signalbox.roles.both")
    gc.freeze()
    gc.enable()
