"""Local methods, which follow one point downhill."""
