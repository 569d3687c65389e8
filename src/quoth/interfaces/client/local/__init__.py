"""The Python API, which the CLI also uses: the data folder's owner at work, with no server.

It passes the same access checks as anyone, and runs the jobs that each call needs itself.
"""

from quoth.interfaces.client.local.client import Quoth

__all__ = ["Quoth"]
