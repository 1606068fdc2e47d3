"""The pages for well-being, time and pay. `work` has the rules, since every screen uses them."""
