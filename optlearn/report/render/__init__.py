"""Tables and figures as LaTeX, HTML and plain text."""
