"""Quoth's tools for other agents, over the Model Context Protocol. `visit` does not import the SDK, which is slow."""
