"""The window and the eye trackers."""
