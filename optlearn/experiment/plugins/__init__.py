"""The user's Python files: loading them, and the checksum of what they register."""
