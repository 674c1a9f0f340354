"""File formats. They deal in arrays and plain values, and know nothing of models."""
