"""A mistake in a model that is found by code which does not know where it is."""


class Problem(Exception):
    """The caller turns it into an `irc.Error` that names the node, the weight or the input."""


class NoData(Problem):
    """A weight has a type and a shape, but its values are nowhere to be found."""
