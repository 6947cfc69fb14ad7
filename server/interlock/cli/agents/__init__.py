"""What the commands that run agents have in common, and their longer parts."""
