"""The generators of the tables in docs/performance."""
