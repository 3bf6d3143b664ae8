"""The NumPy interpreter, which defines what irc's dialects mean."""
