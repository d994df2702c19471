"""Reading a table of the user's, as people really save them. See docs/your-data.md."""
