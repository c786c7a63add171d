"""Helpers that know nothing of labels, hierarchies or measures."""
