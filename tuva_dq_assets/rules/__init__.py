"""Users' rules and data contracts, turned into the engine's rules and judged.

targets     which table a name means
users_sql   the SQL that a rule states
planning    each rule, resolved without a query
conditions  when each type applies and fails
measuring   the queries
judging     counts to results
"""
