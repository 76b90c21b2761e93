"""Runs a job's app, and turns whatever comes of that into a verdict."""

import asyncio
import logging
import time

from activities.runner.apps import APPS
from activities.runner.job import AwaitingConfirmation, JobFailed, ReportFailed, Verdict
from activities.runner.outputs import read_outputs, withhold_secrets
from activities.runner.process import journal
from activities.runner.process.masking import masked
from activities.runner.session import Session, check_excess
from activities.runner.sources import check_out

logger = logging.getLogger(__name__)


async def judge(session: Session) -> Verdict:
    """A log's fault leaves the exit code standing: to call a change failed that was made would start its rollback."""
    verdict = await _outcome(session)
    for entry in session.workdir.entries.values():
        if fault := entry.get("log_fault"):
            notice = f"Some of the task's output is missing from this log: the runner could not write it ({fault})."
            return verdict.model_copy(update={"message": f"{verdict.message}\n{notice}".lstrip()})
    return verdict


async def _outcome(session: Session) -> Verdict:
    try:
        return await _run_app(session)
    except AwaitingConfirmation:
        # No command is running, so no supervisor is there to notice these.
        if session.workdir.is_requested(journal.STOP):
            return Verdict(reason="failed", message="The task was stopped.")
        if session.job.deadline and time.time() >= session.job.deadline:
            return Verdict(reason="timeout", message="The task ran past its timeout while its plan waited.")
        raise
    except JobFailed as failed:
        message = await asyncio.to_thread(masked, str(failed), session.secrets())
        return Verdict(reason=failed.reason, message=message, exit_code=failed.exit_code)
    except (OSError, ReportFailed):
        raise
    except Exception as error:
        logger.exception("The job %s met a fault of the runner.", session.job.key)
        return Verdict(reason="error", message=f"The runner met a fault of its own ({type(error).__name__}).")


async def _run_app(session: Session) -> Verdict:
    job = session.job
    if job.app not in APPS:
        raise JobFailed(job.refusal or f'This runner cannot run the app "{job.app}".')
    # Its supervisor may have deleted the files with which the app would get as far as that command again.
    for entry in session.workdir.entries.values():
        check_excess(entry)
    app = APPS[job.app]
    session.stop_signal = app.stop_signal
    if not session.workdir.entries:
        session.write_file(session.outputs_file.name, "")
    await app.run(session, await check_out(session, job.source) if job.source else session.home)
    outputs = read_outputs(session.outputs_file)
    if job.gives_outputs:
        app.add_outputs(session, outputs)
    if (outputs.values or outputs.skipped) and (secrets := session.secrets()):
        await asyncio.to_thread(withhold_secrets, outputs, secrets)  # A large vault takes seconds.
    if job.gives_outputs:
        app.add_summary(session, outputs)
    notices = (f'Not captured: output "{name}" ({reason})' for name, reason in outputs.skipped.items())
    artifacts = outputs.model_dump() if outputs.values or outputs.skipped else None
    return Verdict(exit_code=0, message="\n".join(notices), artifacts=artifacts)
