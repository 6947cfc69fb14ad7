"""Follows each agent through the protocol, and matches its calls to the moves that the check explored."""
