"""Generated answers: judging them, and the scores that follow from them."""
