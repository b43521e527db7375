"""`tuva-dq explain`: ties the diagnoses to the last results."""
