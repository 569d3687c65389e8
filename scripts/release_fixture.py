"""Writes this release's data folder, and a backup of it, to tests/backup/releases/. Run it once for each release."""

import json
import os
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))


def main() -> None:
    for name in [name for name in os.environ if name.startswith("QUOTH_")]:
        del os.environ[name]
    os.environ |= {
        "QUOTH_SEARCH_ROUTE": "lexical",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }

    from quoth.app import App
    from quoth.base.version import VERSION
    from quoth.service.backup.saving import save_to
    from tests.support.full_folder import fill
    from tests.support.repository import files_holding

    target = ROOT / "tests" / "backup" / "releases" / VERSION
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        home = scratch / "home"
        facts = fill(home, scratch)
        for path in (scratch, ROOT):
            if holding := files_holding(home, str(path)):
                sys.exit(f"{holding[0]} holds a path of this machine.")
        target.mkdir(parents=True, exist_ok=True)
        with tarfile.open(target / "folder.tar.xz", "w:xz") as archive:
            archive.add(
                home,
                "home",
                filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False),
            )
        with closing(App(home)) as app:
            save_to(app, target / "backup.tar.gz", replace=True)
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {target.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
