-- Written by uml2check {{ version }} for SQLite 3.38 or later, in the mode {{ mode }}.
-- Install it with: sqlite3 -bail DATABASE < THIS_FILE
BEGIN IMMEDIATE;

-- Each check adds a row here if it passes. A check fails through json_extract, the one way in which an older SQLite
-- raises a message that is not a literal.
DROP TABLE IF EXISTS temp.uml2check_passed;
CREATE TEMP TABLE uml2check_passed (step TEXT, CONSTRAINT "uml2check: nothing was installed" CHECK (step <> 'failed'));

CREATE TABLE IF NOT EXISTS uml2check_monitor (format INTEGER NOT NULL, mode TEXT NOT NULL);
INSERT INTO uml2check_passed SELECT coalesce((
  SELECT json_extract('{}', 'uml2check: nothing was installed, since this database has format ' || format
    || ' and this script has format {{ format }}')
  FROM uml2check_monitor WHERE format <> {{ format }}
), 'format');

{% include "tables.sql" %}
CREATE INDEX IF NOT EXISTS uml2check_instances_configuration ON uml2check_instances (machine, configuration);

{% include "views.sql" %}
{% include "rows.sql" %}
INSERT INTO uml2check_passed SELECT coalesce(json_extract('{}', message), 'instances') FROM (
  {% include "stranded.sql" %});

-- SQLite looks at a trigger's tables only when it runs, so the conditions are tried here.
INSERT INTO uml2check_passed SELECT 'conditions ' || count(*) FROM uml2check_events AS NEW WHERE NEW.id < 0
{%- for condition in conditions %} AND (
{{ condition.sql }}
){% endfor %};

DROP TRIGGER IF EXISTS uml2check_step;
CREATE TRIGGER uml2check_step AFTER INSERT ON uml2check_events BEGIN
  SELECT RAISE(ABORT, 'uml2check: no such machine is installed')
    WHERE NOT EXISTS (SELECT 1 FROM uml2check_machines WHERE machine = NEW.machine);

  UPDATE uml2check_events SET
    is_first = NOT EXISTS (SELECT 1 FROM uml2check_instances WHERE machine = NEW.machine AND instance = NEW.instance),
    (source, target, outcome, cause, surprise) = (
  {% include "decide.sql" %}
  ) WHERE id = NEW.id;

  INSERT INTO uml2check_instances SELECT machine, instance, target FROM uml2check_events WHERE id = NEW.id
    ON CONFLICT (machine, instance) DO UPDATE SET configuration = excluded.configuration;
{% include "judge.sql" -%}
END;

DROP TRIGGER IF EXISTS uml2check_alarm;
CREATE TRIGGER uml2check_alarm AFTER INSERT ON uml2check_learnt BEGIN
{%- if mode == "learn" %}
  INSERT INTO uml2check_alarms SELECT machine, state, NEW.event_id FROM uml2check_exposed WHERE TRUE ON CONFLICT DO NOTHING;
{%- else %}
  SELECT RAISE(ABORT, 'uml2check: only the mode learn adds transitions');
{%- endif %}
END;

DROP TRIGGER IF EXISTS uml2check_refuse;
{%- if mode == "enforce" %}
CREATE TRIGGER uml2check_refuse BEFORE INSERT ON uml2check_violations BEGIN
  SELECT CASE
{%- for state in states %}
  WHEN NEW.machine = {{ state.machine }} AND NEW.state = {{ state.state }} THEN CASE
  {%- for refusal in state.refusals %}
    WHEN NEW.event = {{ refusal.event }} AND NEW.reason = {{ refusal.reason }}
      THEN RAISE(ABORT, {{ refusal.message }})
  {%- endfor %}
    WHEN TRUE THEN RAISE(ABORT, {{ state.unknown }}) END
{%- endfor %}
  ELSE RAISE(ABORT, 'uml2check: the event is refused') END;
END;
{%- endif %}

-- A shell that goes on after an error must not commit half of this.
INSERT INTO uml2check_passed SELECT name FROM sqlite_master WHERE type = 'trigger' AND name = 'uml2check_step';
INSERT OR ROLLBACK INTO uml2check_passed SELECT 'failed' WHERE (SELECT count(*) FROM uml2check_passed) <> 4;
DROP TABLE IF EXISTS temp.uml2check_passed;
COMMIT;
