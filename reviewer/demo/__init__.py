"""The example project and its one-click sign-in."""
