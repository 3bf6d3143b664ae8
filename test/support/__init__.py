"""Every operator on every target, and `docs/support.md`, which says what came of each."""
