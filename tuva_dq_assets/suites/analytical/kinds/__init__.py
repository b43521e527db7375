"""The ways in which a source is judged: three tests of any measure, and what no series can express."""
