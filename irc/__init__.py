"""irc: a multi-level tensor compiler."""
