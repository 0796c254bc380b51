"""A notice's link, followed through the real nginx: over TLS, under a path prefix, and signed out."""

import os
import random
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import httpx
import pytest
from sqlalchemy import select

from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.importing import app_id_of
from gripewatch.stack.liveness import living_roles
from models.tables.incidents import StoredIncident
from tests.pipeline import ago, configure, notices, push, rows, score_all
from tests.running import PROGRAM, TOKEN, free_port
from tests.support import wait_until
from tests.web.browsing import assert_accessible, sign_in, tabs
from workers.alerting.watch import watch_app

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  ssl_certificate cert.pem; ssl_certificate_key key.pem;
  proxy_set_header X-Forwarded-For $remote_addr;
  server {{
    listen 127.0.0.1:{keeping} ssl;
    location /ops/gripewatch {{ proxy_pass http://127.0.0.1:{web}; }}
    location /ops/flower/ {{ proxy_pass http://127.0.0.1:{flower}; }}
  }}
  server {{
    listen 127.0.0.1:{stripping} ssl;
    location /ops/gripewatch/ {{ proxy_pass http://127.0.0.1:{web}/; }}
  }}
}}
"""
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def ports(tmp_path, database):
    if not NGINX:
        pytest.skip("nginx is not on the path")
    ports = {name: free_port() for name in ("web", "flower", "keeping", "stripping")}
    (tmp_path / "nginx.conf").write_text(CONFIG.format_map(ports))
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    public = f"https://127.0.0.1:{ports['keeping']}/ops"
    urls = {"GRIPEWATCH_URL": f"{public}/gripewatch/", "GRIPEWATCH_FLOWER_URL": f"{public}/flower"}
    with ExitStack() as stack:
        stack.enter_context(running(NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"))
        for role in "web", "flower":
            env = os.environ | urls | {"GRIPEWATCH_TOKEN": TOKEN}
            stack.enter_context(running(PROGRAM, "run", role, "--port", str(ports[role]), env=env))
        wait_until(lambda: {"web", "flower"} <= living_roles().keys())
        yield ports


def test_a_notices_link_leads_through_signing_in_to_its_incident(ports, browser):
    configure()
    chance = random.Random(0)
    push(ordinary_history(chance, datetime.now(UTC), days=10, per_day=20))
    push([complaint(chance, ago(minutes=minutes), LOGIN_COMPLAINTS, "4.2.0") for minutes in range(15)])
    score_all()
    watch_app(app_id_of("wallet"))
    link = notices()[0]["data"]["url"]

    with tabs(browser, ignore_https_errors=True) as context:
        page, answers = context.new_page(), []
        page.on("response", answers.append)
        page.goto(link)
        assert_accessible(page)
        assert sign_in(page).url == link
        assert [(each["secure"], each["path"]) for each in context.cookies()] == [(True, "/ops/gripewatch")]
        with page.expect_navigation():
            page.get_by_role("button", name="Acknowledge").click()
        assert rows(select(StoredIncident.acknowledged_until)) != [None]

        # Cookies ignore the port, so the browser is signed in here too.
        stripped = f"https://127.0.0.1:{ports['stripping']}/ops/gripewatch"
        for path in "/", "/setup", "/apps/wallet", "/apps/wallet/reviews", "/apps/wallet/labels", "/health":
            page.goto(stripped + path)
            links = page.locator("a[href]").evaluate_all("links => links.map(link => link.pathname)")
            assert all(each.startswith("/ops/") for each in links), path
        flower = page.get_by_role("link", name="Tasks in Flower").get_attribute("href")
        with page.expect_navigation(url=f"{stripped}/sign-in"):
            page.get_by_role("button", name="Sign out").click()
        assert [each.url for each in answers if each.status >= 400] == []

    with httpx.Client(verify=False) as outsider:
        assert outsider.get(flower).status_code == 401
        assert "/ops/flower/static/" in outsider.get(flower, auth=("gripewatch", TOKEN)).text
        spec = outsider.get(f"{stripped}/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()
        assert spec["servers"] == [{"url": "/ops/gripewatch"}]
