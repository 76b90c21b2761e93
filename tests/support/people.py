"""Members of a project, each with a session of their own."""

from tests.rest.helpers import browser, new_user
from tests.support.client import Project, Run


class Person:
    def __init__(self, server):
        user = new_user(server.admin)
        self.id, self.name, self.api = user["id"], user["username"], browser(server, user["username"])

    def joins(self, project, role="task_runner"):
        project.post("/users", {"user_id": self.id, "role": role})
        return self

    def becomes(self, project, role):
        project.put(f"/users/{self.id}", {"role": role})

    def sees(self, project):
        return Project(self.api.http, project.id)

    def on(self, run):
        return Run(self.sees(run.project), run.started)

    def votes(self, run, status="approved", **more):
        """On the node with the id 1, with the session's cookie. Returns the response."""
        return self.on(run).request("POST", "/approvals/1", {"status": status, **more})

    def ballot(self, run):
        return self.on(run).get("/approvals")[-1]
