"""The `lazyfeat` command, and the program that builds the book. No notebook imports it."""
