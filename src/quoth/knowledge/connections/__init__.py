"""Connections: importing a whole organisation from a host, and following what changes there."""
