"""The approvals and plans that wait for the caller, across projects."""

from fastapi import Response

from api.access import AnyUser
from api.answers import new_router, show
from api.parameters import Paged
from api.views.inbox import WaitingApproval, WaitingPlan, approvals_for, plans_for

router = new_router("/api", "runs")


@router.get("/user/approvals", response_model=list[WaitingApproval])
async def list_waiting_approvals(caller: AnyUser, page: Paged) -> Response:
    """The open approvals of every project in which the caller may run tasks, newest first.

    Those that the policy keeps the caller from deciding have `barred`.
    """
    return await show(caller, approvals_for, caller, page)


@router.get("/user/plans", response_model=list[WaitingPlan])
async def list_waiting_plans(caller: AnyUser, page: Paged) -> Response:
    """The tasks in `waiting_confirmation` of every project in which the caller may run tasks, newest first."""
    return await show(caller, plans_for, caller, page)
