"""Image data sets, and transformations of images."""
