"""irc's dialects, and the upstream ones that form its border."""
