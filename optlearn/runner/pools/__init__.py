"""Where runs are made: each module is a kind of worker pool, and `dispatch` feeds any of them."""
