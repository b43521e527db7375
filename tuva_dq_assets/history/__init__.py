"""The stored past: runs, results, measurements and incidents, in a schema of their own."""
