"""What vision and language jobs share: devices and resumable training state."""
