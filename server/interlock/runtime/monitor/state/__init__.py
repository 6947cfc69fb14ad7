"""What a run has come to: what its agents really share, what they wait for, and its records and findings."""
