"""A source's tour: its plan, its chapters as they are kept, and their pages. `touring` asks a model for them."""
