"""The numbers of a report: what is compared, and what the runs show."""
