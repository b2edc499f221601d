"""What a participant does, written once for people and simulated observers."""
