"""The kind `restated`: months that were complete at the last delivery, and have changed since."""
