"""Errors, settings, the evidence type and small helpers."""
