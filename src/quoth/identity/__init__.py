"""Accounts, passwords, cookies and tokens."""
