"""A board's datasheet: the campaign for its own labels, within a budget, as one page."""
