from tests.support.runner import register


def test_only_a_forced_stop_frees_a_lock_whose_task_is_on_an_unreachable_runner(project, admin, start_runner):
    registration = register(admin, project)
    runner = start_runner(registration["token"])
    work = project.task_node("echo begun; sleep 600", runner_tag=registration["tags"][0])

    def locked(body):
        nodes = {"lock": {"kind": "lock", "config": {"name": "production"}}, "body": body}
        return project.run(nodes, [("lock", "body", {"branch": "body"})])

    holder, unlocked = locked(work), project.run({"body": work})
    holder.task("body").logs("begun"), unlocked.task("body").logs("begun")
    waiter = locked(project.task_node("true"))
    runner.proxy.cut()
    holder.stop(), unlocked.stop(force=True)
    unlocked.ends()
    task = holder.task("body").get()
    assert (task["status"], "by force" in task["why"]) == ("stopping", True)
    assert waiter.statuses()["body"] == "pending"
    holder.stop(force=True)
    assert waiter.ends()["status"] == "success"
