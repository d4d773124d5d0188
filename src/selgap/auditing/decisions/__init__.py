"""From promises to thresholds, on arrays: what is promised, which rules to try, and their test."""
