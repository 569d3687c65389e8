"""Fetching for someone other than the machine's owner: with none of its identity, from a checked address."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.git.process import isolated_environment
from quoth.lib.git.remote import Remote

_HOST = r"(?P<host>[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:.]+\])"
_USER = r"(?:[A-Za-z0-9_][\w.-]*@)?"
# Narrow on purpose: Git, curl and ssh must all find in an address the very host that was checked.
_URL = re.compile(
    rf"(?P<scheme>https?|ssh)://{_USER}{_HOST}(?::(?P<port>\d{{1,5}}))?/[\w./~+%()-]+", re.ASCII
)
_SCP_LIKE = re.compile(rf"{_USER}{_HOST}:(?!//)[\w/~][\w./~+%()-]*", re.ASCII)
# Git decodes an ssh:// address before it looks for the host in it. Spaces and letters beyond ASCII cannot mislead it.
_MISLEADING_ESCAPE = re.compile(r"%(?!20|[89a-f][0-9a-f])", re.IGNORECASE)
_PORTS = {"https": 443, "http": 80, "ssh": 22}
_SYSTEM_TRUST = ("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR")
# A remote that sends nothing for this long gives up its slot.
SILENCE_SECONDS = 300
# In place of those for someone at their own shell.
_REMEDIES = {
    "git_denied": "Give the source a token or a deploy key that can read it.",
    "git_host_key": "Have an operator add the host's key to the file named by QUOTH_SSH_KNOWN_HOSTS.",
    "git_certificate": "If the host uses an internal CA, have an operator set QUOTH_GIT_CA_FILE.",
    "git_unreachable": "Check the address. If it needs a proxy, have an operator set QUOTH_GIT_PROXY.",
}


@dataclass(frozen=True, slots=True)
class Address:
    protocol: str
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Address":
        match = _URL.fullmatch(url) or _SCP_LIKE.fullmatch(url)
        parts = match.groupdict() if match else {}
        protocol = parts.get("scheme", "ssh")
        port = int(parts.get("port") or _PORTS[protocol])
        if (
            match is None
            or not 0 < port < 65536
            or (protocol == "ssh" and _MISLEADING_ESCAPE.search(url))
            or parts["host"] == "file"
        ):
            raise InvalidInput(
                "The server fetches only https, http and ssh addresses.",
                "Give one like https://host/team/repo.git or git@host:team/repo.git.",
            )
        return cls(protocol, parts["host"].strip("[]").lower(), port)


@dataclass(frozen=True, slots=True)
class Network:
    """The operator's settings for reaching Git hosts."""

    proxy: str | None = field(default=None, repr=False)
    no_proxy: str = ""
    ca_file: Path | None = None
    known_hosts: Path | None = None


@dataclass(frozen=True, kw_only=True)
class ServerRemote(Remote):
    """A remote that is fetched with only what was given for it. Over SSH, `credentials` is a private key."""

    network: Network
    # What the host resolved to when it was checked, so that a second look-up cannot lead elsewhere.
    checked: tuple[str, ...]
    # An empty folder, private to this fetch.
    scratch: Path

    def environment(self) -> dict[str, str]:
        address = Address.of(self.url)
        config = {
            "http.followRedirects": "false",
            "http.emptyAuth": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(SILENCE_SECONDS),
        }
        # These keep curl from the server account's .netrc and its Kerberos tickets.
        variables = {"HOME": str(self.scratch), "KRB5CCNAME": f"FILE:{self.scratch / 'no-tickets'}"}
        variables["GIT_ALLOW_PROTOCOL"] = address.protocol
        if address.protocol == "ssh":
            variables |= {"GIT_SSH_COMMAND": self._ssh_command(address), "GIT_SSH_VARIANT": "ssh"}
            return isolated_environment(config) | variables
        if self.network.ca_file is not None:
            variables["GIT_SSL_CAINFO"] = str(self.network.ca_file)
        else:
            variables |= {name: os.environ[name] for name in _SYSTEM_TRUST if name in os.environ}
        if self.network.proxy is not None:
            config["http.proxy"] = self.network.proxy
            variables["no_proxy"] = self.network.no_proxy
        if self.checked and ":" not in address.host:
            listed = ",".join(f"[{ip}]" if ":" in ip else ip for ip in self.checked)
            config["http.curloptResolve"] = f"{address.host}:{address.port}:{listed}"
        config |= self._authorization()
        return isolated_environment(config) | variables

    def explain(self, complaint: str) -> Unavailable:
        error = super().explain(complaint)
        return Unavailable(error.message, _REMEDIES.get(error.code, error.remedy), code=error.code)

    def _ssh_command(self, address: Address) -> str:
        key = self.scratch / "key"
        key.touch(mode=0o600)
        key.write_text(f"{(self.credentials or '').strip()}\n".replace("\r", ""), newline="\n")
        options = {
            "BatchMode": "yes",
            "ConnectTimeout": "30",
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            # Not -i, with which ssh falls back on the account's own keys if it cannot open the file.
            "IdentityFile": _ssh_path(key),
            "PreferredAuthentications": "publickey",
            "ServerAliveInterval": str(SILENCE_SECONDS // 3),
            "StrictHostKeyChecking": "yes",
            "UpdateHostKeys": "no",
        }
        if self.network.known_hosts is not None:
            options["UserKnownHostsFile"] = _ssh_path(self.network.known_hosts)
        if self.checked:
            options["HostName"] = self.checked[0]
            options["HostKeyAlias"] = (
                address.host if address.port == 22 else f"[{address.host}]:{address.port}"
            )
        return shlex.join(["ssh", "-F", "none", *(f"-o{name}={value}" for name, value in options.items())])


def _ssh_path(path: Path) -> str:
    return f'"{path.as_posix().replace("%", "%%")}"'
