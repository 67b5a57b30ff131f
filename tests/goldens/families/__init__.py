"""A module per file of tests/goldens/cases. Each has `cases() -> Iterator[Case]`."""
