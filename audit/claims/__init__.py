"""A module here is a section of the audit. Its `cells(quick)` yields seeded `Cell`s."""
