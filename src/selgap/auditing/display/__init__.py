"""An audit's findings for people: in a terminal, and as a page."""
