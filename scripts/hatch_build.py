"""Puts the web app into the wheel. Without Node.js the rest is still built."""

import os
import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebAppHook(BuildHookInterface):
    def initialize(self, version, build_data):
        web_app = runpy.run_path(str(Path(self.root, "scripts", "web_app.py")))
        if not os.environ.get(web_app["SKIP_VARIABLE"]) and (problem := web_app["build"]()):
            self.app.display_warning(f"Quoth is being built without its web app: {problem}")
