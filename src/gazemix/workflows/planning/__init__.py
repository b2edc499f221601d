"""Simulating and piloting a study."""
