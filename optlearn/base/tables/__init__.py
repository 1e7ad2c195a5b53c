"""From a user's file, however it was saved, to columns of numbers and categories."""
