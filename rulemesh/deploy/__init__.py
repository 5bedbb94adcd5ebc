"""Putting a federation on machines: certificates, settings, servers, and the parties as processes."""
