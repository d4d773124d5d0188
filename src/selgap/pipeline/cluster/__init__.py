"""What a cluster is like, and what each job asks it for."""
