"""The HTTP API: routes and wire shapes, a file per feature."""
