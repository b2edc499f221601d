"""Files in and out: tables, trackers' formats, importing, exports, and the one writer of results."""
