"""What a notebook calls to make its page, and the records of its claims."""
