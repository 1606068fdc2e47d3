"""A simulated user carries a case on, and the whole exchange is graded."""
