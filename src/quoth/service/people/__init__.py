"""Accounts and signing in; organisations, workspaces and groups; and who may see what."""
