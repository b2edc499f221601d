"""Starting a study, and running and keeping its sessions."""
