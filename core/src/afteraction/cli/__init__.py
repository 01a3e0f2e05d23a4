"""The command shell, and the options and output that command plugins share."""
