"""The Python API, which `irc` itself exports."""
