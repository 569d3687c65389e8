"""Recognising kinds of question from example phrasings. What is recognised is a proposal, for callers to check."""
