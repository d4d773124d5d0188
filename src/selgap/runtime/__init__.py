"""What vision and language jobs share: their records, devices and resumable training state."""
