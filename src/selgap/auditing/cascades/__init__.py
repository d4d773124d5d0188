"""A cheap model first, then dearer ones, and perhaps a person: from files to a policy."""
