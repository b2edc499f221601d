"""Simulated observers, and the display that they sit at."""
