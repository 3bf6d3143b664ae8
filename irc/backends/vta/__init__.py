"""VTA: its instruction stream, a simulator that checks the stream, and C for its runtime."""
