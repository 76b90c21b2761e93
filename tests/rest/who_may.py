"""Who may call each route. It is written out, so that a new route fails the tests until someone decides."""

PROJECT = "/api/project/{project_id}"
_SHORT = {"P": PROJECT, "W": f"{PROJECT}/workflows/{{workflow_id}}", "T": f"{PROJECT}/tasks/{{task_id}}"}
_SHORT |= {"R": f"{_SHORT['W']}/runs/{{run_id}}", "I": f"{PROJECT}/integrations/{{integration_id}}"}

ROLES = ("guest", "task_runner", "manager", "owner")
# An outsider is the owner of another project.
USERS = ("outsider", *ROLES, "admin")
CALLERS = ("nobody", "runner", *USERS)


def _from(least):
    return USERS[USERS.index(least) :]


# Each line has methods, and then the paths that they apply to.
_TABLE = {
    CALLERS: """
        GET /api/ping /api/openapi.json /api/docs /docs/oauth2-redirect /api/docs/assets
        GET POST /api/auth/login /api/integrations/{alias}
        GET /api/auth/oidc/{provider_id}/login /api/auth/oidc/{provider_id}/redirect
        POST /api/callbacks/{token} /api/chat/{service}
    """,
    ("runner",): """
        POST /api/runner/poll /api/runner/tasks/{task_id}/log /api/runner/tasks/{task_id}/last
        POST /api/runner/checkups/{checkup_id} /api/runner/lookups/{lookup_id} /api/runner/tasks/{task_id}/received
        POST /api/runner/tasks/{task_id}/keep-plan /api/runner/tasks/{task_id}/fetch-plan
        POST /api/runner/tasks/{task_id}/requirement
        POST /api/runner/tasks/{task_id}/pin /api/runner/tasks/{task_id}/checkout /api/runner/tasks/{task_id}/backend
    """,
    USERS: """
        GET /api/info /api/node-types /api/project-file/schema /api/projects /api/events /api/events/last
        GET /api/user /api/user/approvals /api/user/plans /api/user/chat-links /api/users /api/users/{user_id}
        GET /api/runs/{run_id} /api/tasks/{task_id}
        GET POST /api/user/tokens
        POST /api/auth/logout /api/auth/oidc/{provider_id}/connect
        DELETE /api/user/tokens/{token} /api/user/chat-links/{link_id}
    """,
    _from("guest"): """
        GET P P/role P/events P/events/last P/file P/locks P/runs P/users P/users/{user_id} P/bots P/bots/{bot_id}
        GET P/workflows W W/problems W/revisions W/revisions/{revision_id} W/runs
        GET R R/approvals R/manifest R/artifacts R/events R/steps R/steps/stream R/subflows/waiting
        GET P/tasks P/tasks/last T T/output T/output/stream T/raw_output
        GET P/templates P/templates/{resource_id} P/templates/{template_id}/schedules
        GET P/templates/{template_id}/tasks P/templates/{template_id}/tasks/last
        GET P/keys P/keys/{resource_id} P/repositories P/repositories/{resource_id}
        GET P/inventory P/inventory/{resource_id} P/environment P/environment/{resource_id}
        GET P/views P/views/{resource_id} P/views/{view_id}/templates P/channels P/channels/{resource_id}
        GET P/schedules P/schedules/{resource_id} P/schedules/{resource_id}/firings
        GET P/integrations P/integrations/{resource_id} P/integrations/{resource_id}/deliveries
        GET I/matchers I/matchers/{part_id} I/values I/values/{part_id}
        POST P/workflows/variables P/workflows/available-types P/schedules/validate P/channels/{channel_id}/link-code
    """,
    _from("task_runner"): """
        POST W/run W/runs R/stop R/rerun R/approvals/{node_id} P/workflows/validate P/workflows/simulate P/doctor
        POST P/tasks T/stop T/confirm T/reject P/templates/{template_id}/stop_all_tasks
    """,
    _from("manager"): """
        GET P/backup
        POST P/file P/workflows P/templates P/keys P/repositories P/inventory P/environment P/views P/channels
        POST P/schedules P/integrations I/matchers I/values P/channels/{channel_id}/test
        PUT DELETE W P/templates/{resource_id} P/keys/{resource_id} P/repositories/{resource_id}
        PUT DELETE P/inventory/{resource_id} P/environment/{resource_id} P/views/{resource_id}
        PUT DELETE P/channels/{resource_id} P/schedules/{resource_id} P/integrations/{resource_id}
        PUT DELETE I/matchers/{part_id} I/values/{part_id}
        PUT P/schedules/{schedule_id}/active
        POST P/triggers/resume
        POST DELETE P/channels/{channel_id}/undelivered
        GET POST P/integrations/aliases I/aliases
        DELETE P/integrations/aliases/{alias_id} I/aliases/{alias_id}
    """,
    _from("owner"): """
        POST P/users P/bots
        PUT DELETE P P/users/{user_id} P/bots/{bot_id}
    """,
    # Users may also change their own account and its password.
    _from("admin"): """
        GET /api/node-types/faults
        POST /api/projects /api/projects/restore /api/projects/file /api/users /api/users/{user_id}/password
        PUT DELETE /api/users/{user_id} /api/runners/{runner_id}
        GET POST /api/runners
        POST /api/runners/{runner_id}/token
        PUT /api/local-states/{repository_id}
        DELETE T /api/users/{user_id}/oidc /api/stations/{name}
    """,
}


def _routes(line):
    methods = [word for word in line.split() if word in ("GET", "POST", "PUT", "PATCH", "DELETE")]
    for path in line.split()[len(methods) :]:
        yield from ((method, _SHORT.get(path[0], "/") + path[1:]) for method in methods)


WHO_MAY = [
    (route, callers) for callers, text in _TABLE.items() for line in text.splitlines() for route in _routes(line)
]
