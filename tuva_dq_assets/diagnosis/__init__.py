"""Why a check failed, and what to type.

fixes     what the structural results say without a scan, root causes first
columns   missing columns
casts     wrong types
sources   empty and absent sources
keys      null and repeated keys
records   the failing records of a test or rule, and their loads
"""
