"""A real nginx on loopback."""

import shutil
import socket
import subprocess

import pytest

from tests.support.server import wait_for


class Nginx:
    """`block` is what its one server does."""

    def __init__(self, folder, port, block):
        program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or pytest.skip("needs nginx")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; {block} }} }}"
        )
        self._command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        self._port = port

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command)
        wait_for(self._is_listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
