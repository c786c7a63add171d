"""From data to a report, and from a report to text, JSON or a page.

Nothing here knows of paths or flags. `_make.py` reads the data into sections, a module for each
kind of report fills in its `Contents`, and `_formats.py` and `_html.py` write those out.
"""
