"""The mediator, the data and mining agents of a site, the user agent, and the connection that they share."""
