"""Stream's YAML files. A key is either used, refused, or known to change nothing."""
