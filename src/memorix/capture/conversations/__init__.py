"""What an agent's conversation leaves behind: checkpoints and test runs."""
