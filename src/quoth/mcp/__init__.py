"""Quoth's tools for other agents, over the Model Context Protocol. Only `server` and `local` import the SDK."""
