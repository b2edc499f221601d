"""Recordings made with other software: their trials, pictures and areas, and bringing them into a study."""
