"""The Trainium back end: NKI kernels, their costs, and a simulator that runs them."""
