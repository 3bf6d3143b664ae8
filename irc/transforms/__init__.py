"""The rewrites behind passes and schedules.

Each is a plain function that checks its preconditions, raises `irc.Error` if one fails, and only
then edits the IR.
"""
