"""The web server: who gets in, and how it starts and stops."""
