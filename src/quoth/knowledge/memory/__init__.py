"""Private facts with a source and a validity interval. They can be searched and read, never cited."""
