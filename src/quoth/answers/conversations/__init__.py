"""Conversations, their turns and attempts, and the citations that answers leave."""
