"""Sweeps over scores, which the measures of curves and of areas under them share."""
