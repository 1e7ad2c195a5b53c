"""`optlearn tune`: racing an optimizer's settings, and testing the winner on unseen instances."""
