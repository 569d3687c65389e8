"""What the files in deploy/ and their page must agree on. No container is built, and no unit is started."""

import asyncio
import re
import shlex
import subprocess
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from fastapi import FastAPI, Request

from quoth.app import App
from quoth.interfaces.api.server import create_server

ROOT = Path(__file__).parents[1]


def text_of(path):
    return (ROOT / path).read_text("utf-8")


def test_the_image_has_the_published_host_keys_where_ssh_looks():
    copied = re.search(r"^COPY (\S+) /etc/ssh/ssh_known_hosts$", text_of("deploy/Dockerfile"), re.MULTILINE)[
        1
    ]
    assert f"!{copied}" in text_of("deploy/Dockerfile.dockerignore").split()
    listed = subprocess.run(["ssh-keygen", "-lf", ROOT / copied], capture_output=True, text=True, check=True)
    assert {line.split()[2]: line.split()[1] for line in listed.stdout.splitlines()} == {
        "bitbucket.org": "SHA256:ybgmFkzwOSotHTHLJgHO0QN8L0xErw6vd0VhFA9m3SM",
        "github.com": "SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU",
        "gitlab.com": "SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8",
    }


@pytest.mark.only_sqlite
def test_a_proxy_is_believed_from_whichever_network_docker_chooses_and_a_client_is_not(home, monkeypatch):
    assert 'QUOTH_ONE_PROXY: "true"' in text_of("deploy/compose.yaml")
    assert "-e QUOTH_ONE_PROXY=true" in text_of("docs/deployment.md")
    monkeypatch.setenv("QUOTH_ONE_PROXY", "true")
    api = FastAPI()

    @api.get("/")
    def address(request: Request):
        return request.client.host

    async def seen(app, peer, *forwarded):
        config = create_server(app, api).config
        config.load()
        async with httpx2.AsyncClient(
            transport=httpx2.ASGITransport(config.loaded_app, client=(peer, 1))
        ) as http:
            return (
                await http.get(
                    "http://quoth.test/", headers=[("X-Forwarded-For", each) for each in forwarded]
                )
            ).json()

    with closing(App(home)) as app:
        monkeypatch.setenv("FORWARDED_ALLOW_IPS", "")
        for gateway in ("172.18.0.1", "192.168.65.1", "10.89.0.1"):
            assert asyncio.run(seen(app, gateway, "203.0.113.7", "203.0.113.8, 10.1.2.3")) == "10.1.2.3"
        assert asyncio.run(seen(app, "172.18.0.1")) == "172.18.0.1"
        assert asyncio.run(seen(app, "11.0.0.1", "10.1.2.3")) == "11.0.0.1"
        monkeypatch.setenv("FORWARDED_ALLOW_IPS", "172.18.0.1,10.1.2.3")
        assert asyncio.run(seen(app, "172.18.0.1", "203.0.113.8, 10.1.2.3")) == "203.0.113.8"


def test_the_documented_doctor_command_has_the_units_user_and_environment():
    page = text_of("docs/deployment.md").replace("\\\n", "")
    [command] = [shlex.split(line) for line in page.splitlines() if line.endswith("quoth doctor")]
    unit = dict(re.findall(r"^(\w+)=(.*)$", text_of("deploy/quoth.service"), re.MULTILINE))

    assert command[0] == "systemd-run"
    assert {f"{name}={unit[name]}" for name in ("User", "EnvironmentFile", "UMask")} <= set(command)
    assert set(unit["Environment"].split()) <= set(command)
