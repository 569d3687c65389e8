"""Mocks of GitHub and GitLab on loopback, with the same helpers as the real Gitea has."""
