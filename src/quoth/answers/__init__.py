"""From a question to a stored answer: conversations, the answerers, and the context that they are given."""
