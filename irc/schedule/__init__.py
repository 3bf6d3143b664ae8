"""Schedules as data, and the automatic schedulers that write them."""
