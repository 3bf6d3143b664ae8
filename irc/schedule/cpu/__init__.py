"""The automatic scheduler for CPUs. It plans on plain records, and applies only the winner."""
