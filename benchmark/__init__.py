"""The method of a rubric benchmark: consensus, scores, samples and estimates. It needs no Django."""
