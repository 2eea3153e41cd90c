"""The release number. The schema records it, so that an older release never overwrites newer code."""

__version__ = "0.1.0"
