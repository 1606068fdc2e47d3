"""One module for each command, in the flat folder that Django requires. Start at `portal.commands`."""
