"""Commands that work through many files."""
