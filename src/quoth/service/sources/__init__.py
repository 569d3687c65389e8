"""Adding, describing, changing and removing sources."""
