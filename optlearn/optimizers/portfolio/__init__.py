"""`portfolio`: the default optimizer, which chooses among the others as it goes."""
