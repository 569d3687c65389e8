"""Writing backups, on request and on a schedule. It stands here because it must know which rows last."""
