"""The FIPA-ACL envelope, and how it is written on the wire."""
