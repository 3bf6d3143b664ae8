"""The automatic scheduler for Trainium. A tile has one axis across the partitions."""
