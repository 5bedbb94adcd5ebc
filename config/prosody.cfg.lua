-- Prosody as a Rulemesh federation's server. `rulemesh server` sets the variables below from server.toml.

interfaces = { ENV_RULEMESH_XMPP_ADDRESS }
c2s_ports = { tonumber(ENV_RULEMESH_XMPP_PORT) }

-- One file for each account, holding a salted hash. `rulemesh init` adds and removes them while Prosody runs.
data_path = ENV_RULEMESH_XMPP_DATA
authentication = "internal_hashed"

-- No "register", so nobody can make an account. No "limits", whose 10 kB a second would stall learning.
-- No archive, and no "offline", which would replay stale requests to a site that comes back.
modules_enabled = { "tls", "saslauth", "roster", "ping" }
modules_disabled = { "offline", "s2s", "s2s_auth_certs" }
allow_registration = false

c2s_require_encryption = true
c2s_timeout = 60
-- The agents split what is larger.
c2s_stanza_size_limit = 256 * 1024
-- Nagle's algorithm would quadruple the time of a round.
network_settings = { nagle = false }
-- Prosody sleeps for a millisecond between the pieces in which it reads a message, and they are 4 kB by default.
network_default_read_size = 64 * 1024

-- A level of "debug" would write who sends what to whom.
log = { { levels = { min = "info" }, to = "console", timestamps = "%Y-%m-%d %H:%M:%S" } }
-- `rulemesh server` gives the warning.
run_as_root = true

-- Keeps Prosody from searching the system's folder of certificates.
certificates = ENV_RULEMESH_XMPP_DATA
ssl = { certificate = ENV_RULEMESH_XMPP_CERTIFICATE, key = ENV_RULEMESH_XMPP_KEY }

VirtualHost(ENV_RULEMESH_XMPP_DOMAIN)
