"""Putting a streamed reply together, into the body that its provider would have sent unstreamed."""
