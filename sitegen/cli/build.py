def build() -> None:
    """Build."""
