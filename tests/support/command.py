import json
import os
import subprocess
import sys


class Command:
    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, **options):
        command = [sys.executable, "-P", "-m", "quoth", *map(os.fspath, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **(pipes | options))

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
