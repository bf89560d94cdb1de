"""Says what needs attention: `status` for what is known, and `doctor` for the installation."""
