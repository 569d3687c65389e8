"""Connecting a whole organisation at a Git host, and looking after the connection."""
