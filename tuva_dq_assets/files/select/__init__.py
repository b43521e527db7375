"""Compiles an entry of the mapping to one SELECT that every supported warehouse takes."""
