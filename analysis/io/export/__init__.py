"""Gaze for other programs: BIDS datasets, and events for EEG."""
