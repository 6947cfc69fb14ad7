"""What can be found by reading alone. Each module takes a part of the workspace and yields findings."""
