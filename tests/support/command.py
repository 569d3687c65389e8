import json
import os
import subprocess
import sys

from tests.support.forks import ForkServer

# Without the command line's own modules, which look at the terminal as they are imported.
COMMANDS = ForkServer(
    *(f"quoth.{tier}.*" for tier in ("base", "lib", "platform", "knowledge", "answers", "service")),
    *("quoth.interfaces.client.*", "quoth.interfaces.api.*", "sqlalchemy.dialects.sqlite", "typer"),
)


class Command:
    def __init__(self, folder, *, forked=True):
        self.folder = folder
        self._popen = COMMANDS.popen if forked else subprocess.Popen

    def start(self, *arguments, **options):
        command = [sys.executable, "-P", "-m", "quoth", *map(os.fspath, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return self._popen(command, cwd=self.folder, encoding="utf-8", **(pipes | options))

    def __call__(self, *arguments, input=None):
        process = self.start(*arguments)
        try:
            stdout, stderr = process.communicate(input, timeout=300)
        finally:
            process.kill()
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        result = self(*arguments, "--json", **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)
