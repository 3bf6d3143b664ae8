"""The automatic scheduler for VTA. It plans on plain records, and applies only the winner."""
