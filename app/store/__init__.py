"""What the server keeps: accounts and saved work, in one SQLite file."""
