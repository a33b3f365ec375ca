{% if dialect == "sqlite" -%}
  {% set view = "CREATE VIEW IF NOT EXISTS" %}{% set object = "json_object" -%}
{% else -%}
  {% set view = "CREATE OR REPLACE VIEW" %}{% set object = "json_build_object" -%}
{% endif -%}
{{ view }} uml2check_current AS
  SELECT i.machine, i.instance, c.state, c.attributes
  FROM uml2check_instances AS i
  JOIN uml2check_configurations AS c ON c.machine = i.machine AND c.configuration = i.configuration;

{{ view }} uml2check_in_state AS
  SELECT i.machine, i.instance, a.state
  FROM uml2check_instances AS i
  JOIN uml2check_active AS a ON a.machine = i.machine AND a.configuration = i.configuration;

{{ view }} uml2check_history AS
  SELECT id, at, machine, instance, event, data, source, target, outcome FROM uml2check_events;

-- The drawn and the learnt moves.
{{ view }} uml2check_moves AS
  SELECT machine, source, 'fired' AS occasion, event AS cause, target FROM uml2check_transitions WHERE target IS NOT NULL
  UNION
  SELECT j.machine, j.source, 'jumped', j.to_state, j.target
  FROM uml2check_jumps AS j
  JOIN uml2check_learnt AS l ON l.machine = j.machine AND l.from_state = j.from_state AND l.to_state = j.to_state;

-- The forbidden states that those moves reach, whatever the conditions say.
{{ view }} uml2check_exposed AS
  WITH RECURSIVE moves AS (SELECT * FROM uml2check_moves), reached (machine, configuration) AS (
    SELECT machine, initial FROM uml2check_machines
    UNION
    SELECT m.machine, m.target FROM reached AS r JOIN moves AS m ON m.machine = r.machine AND m.source = r.configuration
  )
  SELECT DISTINCT k.machine, f.forbids AS state
  FROM reached AS r
  JOIN uml2check_checks AS k ON k.machine = r.machine AND k.configuration = r.configuration
  JOIN uml2check_conditions AS f ON f.name = k.name AND f.forbids IS NOT NULL
  WHERE k.occasion <> 'jumped'
    OR (k.machine, k.configuration, k.cause) IN (SELECT machine, source, cause FROM moves WHERE occasion = 'jumped');

-- What `uml2check monitor --read` takes, as JSON Lines.
{{ view }} uml2check_export AS
  SELECT {{ object }}('record', 'monitor', 'format', format, 'mode', mode) AS line FROM uml2check_monitor
  UNION ALL
  SELECT {{ object }}('record', 'violation', 'machine', v.machine, 'state', v.state, 'first_leaf', v.first_leaf,
    'event', v.event, 'reason', v.reason, 'count', g.times, 'event_id', v.event_id, 'instance', v.instance)
  FROM (
    SELECT min(event_id) AS event_id, reason, count(*) AS times
    FROM uml2check_violations GROUP BY machine, state, event, reason
  ) AS g
  JOIN uml2check_violations AS v ON v.event_id = g.event_id AND v.reason = g.reason
  UNION ALL
  SELECT {{ object }}('record', 'learnt', 'machine', machine, 'source', from_state, 'event', event, 'target', to_state,
    'event_id', event_id)
  FROM uml2check_learnt
  UNION ALL
  SELECT {{ object }}('record', 'alarm', 'machine', machine, 'state', state, 'event_id', event_id) FROM uml2check_alarms;
