"""Facts about programs. Nothing here changes the IR."""
