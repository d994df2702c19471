"""From executed notebooks to the web site, the PDF and the files under book/."""
