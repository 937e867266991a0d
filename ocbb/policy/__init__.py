"""What an agent may do, and when it may stop. Nothing here knows which host it runs in."""
