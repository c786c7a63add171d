"""The searches behind the two LCA measures, and what compiles and runs them."""
