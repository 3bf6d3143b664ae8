"""The tuner: spaces of schedules, the search through them, and the processes that time them."""
