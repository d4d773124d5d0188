"""What both products draw with: one style, one table renderer, and the pages' templates."""
