"""Accounts, passwords, cookies, tokens, passkeys and single sign-on."""
