"""The ways in: each parses a request, calls one function of `service`, and renders the result."""
