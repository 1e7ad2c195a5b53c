"""Problems whose evaluations are slow and may fail: a timeout, parallel calls and a journal."""
