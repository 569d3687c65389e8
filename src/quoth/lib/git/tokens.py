"""How each kind of host wants a token to be sent over HTTP."""

import base64

# What is stored for a token whose user name nobody gave.
ANY_USER = "git"
# Their clone buttons put a user's or an organisation's name before the @. Their tokens are longer than this.
_NAMES_ITS_USER = ("bitbucket", "bitbucket-dc", "azure")
_LONGEST_USER_NAME = 40
# Atlassian's personal API tokens, which take another user name than a repository's or a workspace's.
_ATLASSIAN_API_TOKEN = "ATAT"


def is_user_name(credentials: str, host_kind: str | None) -> bool:
    """Whether what stood before the @ of an address is only the name that the host put there."""
    return host_kind in _NAMES_ITS_USER and ":" not in credentials and len(credentials) <= _LONGEST_USER_NAME


def authorization(credentials: str, host_kind: str | None) -> str:
    """The header for "user:token", or for a token alone."""
    user, _, password = credentials.partition(":")
    if not password or user in ("", ANY_USER):
        token = password or user
        if host_kind == "bitbucket-dc":
            # The only way for a project's or a repository's token, and a person's works so too.
            return f"Authorization: Bearer {token}"
        if host_kind == "bitbucket":
            user = "x-bitbucket-api-token-auth" if token.startswith(_ATLASSIAN_API_TOKEN) else "x-token-auth"
            password = token
        elif host_kind in ("gitlab", "azure"):
            user, password = ANY_USER, token
    return f"Authorization: Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
