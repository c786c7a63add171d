"""Hierarchies and their titles, in the formats in which they are published."""
