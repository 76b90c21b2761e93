import re
from concurrent.futures import ThreadPoolExecutor

from tests.rest.helpers import APPROVAL, event_stream, stranger
from tests.support.server import ADMIN_PASSWORD
from tests.support.waiting import eventually


def test_node_types_describe_themselves(admin):
    types = {found["kind"]: found for found in admin.get("/node-types")}
    assert types.keys() >= {"task", "approval", "delay", "note", "calculation", "request", "subflow", "end"}
    assert types.keys() >= {"condition", "switch", "parallel", "loop", "try"}
    assert (types["delay"]["waits"], types["task"]["waits"], types["delay"]["branches"]) == (True, False, [])
    assert types["delay"]["config_schema"]["required"] == ["delay_seconds"]
    assert all(found["title"] and found["description"] for found in types.values() if found["group"] != "extended")


def test_the_openapi_document_is_whole(server):
    response = stranger(server).request("GET", "/openapi.json")
    document = response.json()
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', response.text)) <= set(document["components"]["schemas"])
    for operations in document["paths"].values():
        assert not any("422" in operation["responses"] for operation in operations.values())
        assert "put" not in operations or "requestBody" in operations["put"]


def test_the_docs_page_loads_only_from_this_server(server):
    http = stranger(server).http
    page = http.get("/docs")
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert assets
    for asset in assets:
        assert asset.startswith("/api/") and http.get(server.url + asset).status_code == 200


def test_info_names_the_public_url(server, admin):
    assert admin.get("/info")["web_host"] == server.url


def test_behind_https_the_cookie_is_secure_and_shutdown_answers_those_who_wait(start_server):
    server = start_server("--web-host", "https://signalbox.example")
    api = stranger(server)
    cookie = api.request("POST", "/auth/login", {"auth": "admin", "password": ADMIN_PASSWORD}).headers["set-cookie"]
    assert "Secure" in cookie
    api.http.headers.update({"Cookie": cookie.partition(";")[0], "Origin": "https://signalbox.example"})
    project = api.new_project()
    runs = f"/workflows/{project.workflow({'gate': APPROVAL})}/runs"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(project.post, runs, params={"wait": 3600})
        (run,) = eventually(lambda: project.get(runs, status="approval"))
        with event_stream(project, f"{runs}/{run['id']}/events") as events:
            next(events)
            server.stop()
            assert "end" not in [name for name, _, _ in events]
        assert waiting.result()["status"] == "approval"
