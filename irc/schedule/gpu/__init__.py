"""The automatic scheduler for GPUs. It plans on plain records, and applies only the winner."""
