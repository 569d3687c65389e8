"""What the command line and the Python API call: one protocol, for this machine or for a server."""
