"""What an answerer is given besides the sources: history, summary, memories and the guide. It holds no SQL."""
