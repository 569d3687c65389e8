import subprocess
from pathlib import Path


def write_files(folder, files):
    """Text or bytes by relative path; None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(folder)


def files_holding(folder, word):
    """The files below a folder whose bytes hold this word."""
    return [path for path in Path(folder).rglob("*") if path.is_file() and word.encode() in _bytes_of(path)]


def _bytes_of(path):
    # A process that closes a database's file drops its own locks on it.
    is_database = path.name.startswith("quoth.db")
    return subprocess.run(["cat", path], capture_output=True).stdout if is_database else path.read_bytes()


class Repository:
    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    @classmethod
    def create(cls, path, *options):
        Path(path).mkdir(parents=True)
        repository = cls(path)
        repository.git("init", "--quiet", "--initial-branch=main", *options)
        return repository

    @property
    def url(self):
        return self.path.as_uri()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments, input=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-C", self.path, *arguments]
        return subprocess.run(
            command, input=input, check=True, capture_output=True, encoding="utf-8"
        ).stdout.strip()

    def write(self, files):
        write_files(self.path, files)

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head
