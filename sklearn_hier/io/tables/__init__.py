"""Tables of labels and scores. Start at `_read.py`, which goes through the steps in order.

No rule about values can tell what a column means. So flags, headings and position give the roles,
and values can only object, in which case the user is shown the columns and asked.
"""
