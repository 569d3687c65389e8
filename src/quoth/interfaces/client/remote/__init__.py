"""The command line as a client of a server. It mirrors `quoth.local`, over the public API."""
