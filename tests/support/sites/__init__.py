"""Strict mocks of services that keep pages."""
