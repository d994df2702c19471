"""What the book adds to Sphinx. It runs in the process that Jupyter Book starts."""
