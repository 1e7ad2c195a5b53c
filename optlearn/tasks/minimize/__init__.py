"""`optlearn.minimize`: one run in the calling process, asked for and answered as in scipy."""
