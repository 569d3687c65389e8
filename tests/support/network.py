"""What stands between a server and a company's Git host, on loopback: a proxy, an internal CA and SSH."""

import getpass
import ipaddress
import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519


@contextmanager
def serving(handle):
    """Yields the port of a server that calls `handle` with each connection."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda connection, *_: handle(connection))
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def proxy_to(port):
    """Yields the URL of a proxy that tunnels only to this port of loopback, and the requests that it gets."""
    requests = []

    def tunnel(client):
        requests.append(client.recv(65536).decode())
        with socket.create_connection(("127.0.0.1", port)) as target:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if ready is client else client).sendall(data)

    with serving(tunnel) as own_port:
        yield f"http://127.0.0.1:{own_port}", requests


def internal_tls(folder):
    """The file of a new CA, and a server context with its certificate for 127.0.0.1 and git.test."""
    ca_key, key, now = (
        ec.generate_private_key(ec.SECP256R1()),
        ec.generate_private_key(ec.SECP256R1()),
        datetime.now(UTC),
    )

    def certificate(subject, key, extension):
        names = [x509.Name.from_rfc4514_string(f"CN={name}") for name in ("Internal CA", subject)]
        period = now - timedelta(days=1), now + timedelta(days=1)
        builder = x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), *period)
        signed = builder.add_extension(extension, critical=True).sign(ca_key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    (folder / "ca.pem").write_bytes(certificate("Internal CA", ca_key, x509.BasicConstraints(True, None)))
    address = x509.SubjectAlternativeName(
        [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("git.test")]
    )
    (folder / "host.pem").write_bytes(certificate("Git", key, address) + _private(key, "PKCS8"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "host.pem")
    return folder / "ca.pem", context


def ssh_key():
    """The private and the public text of a new key."""
    key = ed25519.Ed25519PrivateKey.generate()
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return _private(key, "OpenSSH").decode(), public.decode()


@contextmanager
def ssh_server(folder, authorised):
    """OpenSSH's server, started for each connection. Yields its URL, its port and its public host key."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if sshd is None:
        pytest.skip("needs sshd (openssh-server)")
    if os.geteuid() == 0 and not Path("/run/sshd").is_dir():
        pytest.skip("sshd needs the folder /run/sshd")
    private, public = ssh_key()
    (folder / "host_key").touch(mode=0o600)
    (folder / "host_key").write_text(private)
    (folder / "authorised").write_text(f"restrict {authorised}\n")
    options = {
        "HostKey": folder / "host_key",
        "AuthorizedKeysFile": folder / "authorised",
        "StrictModes": "no",
    }
    command = [sshd, "-i", "-q", "-f", os.devnull, *(f"-o{name}={value}" for name, value in options.items())]
    with serving(lambda connection: subprocess.run(command, stdin=connection, stdout=connection)) as port:
        yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}", port, public


def _private(key, form):
    return key.private_bytes(
        serialization.Encoding.PEM, getattr(serialization.PrivateFormat, form), serialization.NoEncryption()
    )
