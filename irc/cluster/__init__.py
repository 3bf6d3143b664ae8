"""Work on the machines of a Dask cluster: the connection, and kernels that run there."""
