"""The ways into irc's dialects."""
