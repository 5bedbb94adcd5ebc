"""The only way out of a site: policy, disclosure checks, masks and the audit log."""
