# ejabberd as a Rulemesh federation's server. `rulemesh server` defines the macros, in capitals, from server.toml.

hosts:
  - DOMAIN

listen:
  - module: ejabberd_c2s
    ip: ADDRESS
    port: PORT
    # Every party reconnects at once after a restart.
    backlog: 128
    starttls_required: true
    # The agents split what is larger.
    max_stanza_size: 262144
    # The stock shaper's 3 kB a second would stall learning.
    shaper: none

certfiles:
  - CERTIFICATE
  - KEY
ca_file: AUTHORITY
acme:
  auto: false

# The accounts are the files that Prosody would read, so `rulemesh init` adds and removes them while ejabberd runs.
auth_method: external
extauth_program: ACCOUNTS_PROGRAM
extauth_pool_size: 1
auth_use_cache: false

s2s_access: none

# Each command of a user is a session. Past this limit ejabberd would end the oldest one.
shaper_rules:
  max_user_sessions: 100

# No mod_register, so nobody can make an account. No mod_mam, so nothing is archived.
# No mod_offline, which would replay stale requests to a site that comes back.
modules:
  mod_ping: {}
  mod_roster: {}

# A level of debug would write the messages into the log.
loglevel: info
