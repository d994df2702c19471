"""Mathematics on the sphere. Imports nothing from the layers above it."""
