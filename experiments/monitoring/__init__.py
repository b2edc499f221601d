"""What the operator sees during a session. Each view is drawn by a process of its own."""
