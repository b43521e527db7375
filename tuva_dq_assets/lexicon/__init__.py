"""What payers call their columns, and what the codes that mark denials and adjustments mean."""
