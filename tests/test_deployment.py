"""What the files in deploy/ and their page must agree on. No container is built, and no unit is started."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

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


@pytest.mark.parametrize("file", ["deploy/compose.yaml", "docs/deployment.md"])
def test_a_proxy_is_trusted_from_whichever_network_docker_chooses(file):
    ranges = re.search(r"FORWARDED_ALLOW_IPS(?::-|=)([\d./,]+)", text_of(file))[1]
    trusted = ProxyHeadersMiddleware(None, ranges).trusted_hosts
    assert all(gateway in trusted for gateway in ("172.18.0.1", "192.168.16.1", "192.168.65.1", "10.89.0.1"))
    assert "203.0.113.7" not in trusted


def test_the_documented_doctor_command_has_the_units_user_and_environment():
    page = text_of("docs/deployment.md").replace("\\\n", "")
    [command] = [shlex.split(line) for line in page.splitlines() if line.endswith("quoth doctor")]
    unit = dict(re.findall(r"^(\w+)=(.*)$", text_of("deploy/quoth.service"), re.MULTILINE))

    assert command[0] == "systemd-run"
    assert {f"{name}={unit[name]}" for name in ("User", "EnvironmentFile", "UMask")} <= set(command)
    assert set(unit["Environment"].split()) <= set(command)
