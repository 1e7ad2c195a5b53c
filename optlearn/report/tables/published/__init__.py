"""Tables that set our results beside other people's, where the protocol is the same."""
