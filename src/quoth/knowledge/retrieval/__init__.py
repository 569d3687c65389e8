"""Sources as trees of text: listing, reading, searching, and opening stored evidence."""
