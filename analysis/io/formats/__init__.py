"""One reader for each kind of recording or export."""
