"""What users' own code holds. These classes wrap the monitor, so that nothing private is within reach.

Only the names that `interlock/__init__.py` exports are public, and `tests/test_public_api.py` pins them.
"""
