"""The AB off-lattice protein model of Stillinger, Head-Gordon and Hirshfeld (1993)."""
