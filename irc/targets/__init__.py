"""Descriptions of the machines that irc compiles for."""
