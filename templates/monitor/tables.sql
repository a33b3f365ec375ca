-- The machines. Each installation replaces these rows.
CREATE TABLE IF NOT EXISTS uml2check_machines (
  machine TEXT NOT NULL PRIMARY KEY,
  initial TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS uml2check_states (
  machine TEXT NOT NULL REFERENCES uml2check_machines,
  state TEXT NOT NULL,
  parent TEXT,
  PRIMARY KEY (machine, state),
  FOREIGN KEY (machine, parent) REFERENCES uml2check_states
);
CREATE TABLE IF NOT EXISTS uml2check_alphabet (
  machine TEXT NOT NULL REFERENCES uml2check_machines,
  event TEXT NOT NULL,
  PRIMARY KEY (machine, event)
);
-- A configuration is all that an instance is between events: states, attributes and history.
CREATE TABLE IF NOT EXISTS uml2check_configurations (
  machine TEXT NOT NULL REFERENCES uml2check_machines,
  configuration TEXT NOT NULL,
  state TEXT NOT NULL,
  first_leaf TEXT NOT NULL,
  attributes TEXT NOT NULL,
  PRIMARY KEY (machine, configuration)
);
CREATE TABLE IF NOT EXISTS uml2check_active (
  machine TEXT NOT NULL,
  configuration TEXT NOT NULL,
  state TEXT NOT NULL,
  PRIMARY KEY (machine, configuration, state),
  FOREIGN KEY (machine, configuration) REFERENCES uml2check_configurations,
  FOREIGN KEY (machine, state) REFERENCES uml2check_states
);
CREATE TABLE IF NOT EXISTS uml2check_transitions (
  machine TEXT NOT NULL,
  source TEXT NOT NULL,
  event TEXT NOT NULL,
  target TEXT,
  fault TEXT,
  PRIMARY KEY (machine, source, event),
  CHECK ((target IS NULL) <> (fault IS NULL)),
  FOREIGN KEY (machine, source) REFERENCES uml2check_configurations,
  FOREIGN KEY (machine, event) REFERENCES uml2check_alphabet,
  FOREIGN KEY (machine, target) REFERENCES uml2check_configurations
);
CREATE INDEX IF NOT EXISTS uml2check_transitions_target ON uml2check_transitions (machine, target);
-- Where an instance comes to rest if it leaves one state for another without a drawn transition.
CREATE TABLE IF NOT EXISTS uml2check_jumps (
  machine TEXT NOT NULL,
  source TEXT NOT NULL,
  to_state TEXT NOT NULL,
  from_state TEXT NOT NULL,
  target TEXT NOT NULL,
  PRIMARY KEY (machine, source, to_state),
  FOREIGN KEY (machine, source) REFERENCES uml2check_configurations,
  FOREIGN KEY (machine, to_state) REFERENCES uml2check_states,
  FOREIGN KEY (machine, from_state) REFERENCES uml2check_states,
  FOREIGN KEY (machine, target) REFERENCES uml2check_configurations
);
CREATE INDEX IF NOT EXISTS uml2check_jumps_target ON uml2check_jumps (machine, target);
CREATE TABLE IF NOT EXISTS uml2check_conditions (
  name TEXT NOT NULL PRIMARY KEY,
  forbids TEXT
);
-- When each condition is checked. The cause is the event that fired, or the state that was jumped to.
CREATE TABLE IF NOT EXISTS uml2check_checks (
  name TEXT NOT NULL REFERENCES uml2check_conditions,
  machine TEXT NOT NULL,
  occasion TEXT NOT NULL CHECK (occasion IN ('started', 'fired', 'jumped', 'rests')),
  configuration TEXT NOT NULL,
  cause TEXT NOT NULL,
  PRIMARY KEY (machine, configuration, occasion, cause, name),
  FOREIGN KEY (machine, configuration) REFERENCES uml2check_configurations
);

-- What has happened. An installation keeps these rows.
CREATE TABLE IF NOT EXISTS uml2check_instances (
  machine TEXT NOT NULL,
  instance TEXT NOT NULL,
  configuration TEXT NOT NULL,
  PRIMARY KEY (machine, instance),
  FOREIGN KEY (machine, configuration) REFERENCES uml2check_configurations DEFERRABLE INITIALLY DEFERRED
){% if dialect == "sqlite" %} WITHOUT ROWID{% endif %};
CREATE TABLE IF NOT EXISTS uml2check_events (
{%- if dialect == "sqlite" %}
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
{%- else %}
  id BIGINT PRIMARY KEY,
  at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
{%- endif %}
  machine TEXT NOT NULL,
  instance TEXT NOT NULL,
  event TEXT NOT NULL,
  state TEXT,
  data TEXT,
  -- The monitor fills in the rest.
  is_first BOOLEAN,
  source TEXT,
  target TEXT,
  outcome TEXT CHECK (outcome IN ('fired', 'jumped', 'stayed')),
  cause TEXT,
  surprise TEXT
);
CREATE TABLE IF NOT EXISTS uml2check_violations (
  event_id BIGINT NOT NULL REFERENCES uml2check_events ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  machine TEXT NOT NULL,
  instance TEXT NOT NULL,
  state TEXT NOT NULL,
  first_leaf TEXT NOT NULL,
  event TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (event_id, reason)
);
CREATE TABLE IF NOT EXISTS uml2check_learnt (
  machine TEXT NOT NULL,
  from_state TEXT NOT NULL,
  event TEXT NOT NULL,
  to_state TEXT NOT NULL,
  event_id BIGINT NOT NULL,
  PRIMARY KEY (machine, from_state, event, to_state)
);
-- The forbidden states that have become reachable, each with the event that opened the way.
CREATE TABLE IF NOT EXISTS uml2check_alarms (
  machine TEXT NOT NULL,
  state TEXT NOT NULL,
  event_id BIGINT,
  PRIMARY KEY (machine, state)
);
