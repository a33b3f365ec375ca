{#- What an event does: its source, target, outcome, cause and surprise. -#}
{% set fits = "(t.target IS NOT NULL AND (NEW.state IS NULL OR there.state IS NOT NULL))" -%}
{% if mode == "enforce" -%}
  SELECT s.configuration, coalesce(t.target, s.configuration),
    CASE WHEN t.target IS NULL THEN 'stayed' ELSE 'fired' END, NEW.event,
{%- else -%}
  {% set fires = "(t.target IS NOT NULL AND (" ~ fits ~ " OR here.state IS NULL))" -%}
  SELECT s.configuration, coalesce(j.target, CASE WHEN {{ fires }} THEN t.target END, s.configuration),
    CASE WHEN j.target IS NOT NULL THEN 'jumped' WHEN {{ fires }} THEN 'fired' ELSE 'stayed' END,
    coalesce(j.to_state, NEW.event),
{%- endif %}
    CASE WHEN {{ fits }} THEN NULL
{%- if mode == "learn" %}
      WHEN t.fault IS NULL AND (NEW.state IS NULL OR here.state IS NOT NULL OR j.target IS NOT NULL) THEN 'learnt'
      WHEN t.fault IS NULL THEN {{ other_state }}
{%- endif %}
      WHEN t.target IS NOT NULL THEN {{ other_state }}
      ELSE coalesce(t.fault, {{ no_transition }}) END
  FROM (
    SELECT coalesce(i.configuration, m.initial) AS configuration
    FROM uml2check_machines AS m
    LEFT JOIN uml2check_instances AS i ON i.machine = m.machine AND i.instance = NEW.instance
    WHERE m.machine = NEW.machine
  ) AS s
  LEFT JOIN uml2check_transitions AS t ON t.machine = NEW.machine AND t.source = s.configuration AND t.event = NEW.event
  LEFT JOIN uml2check_active AS there
    ON there.machine = NEW.machine AND there.configuration = t.target AND there.state = NEW.state
{%- if mode != "enforce" %}
  LEFT JOIN uml2check_active AS here
    ON here.machine = NEW.machine AND here.configuration = s.configuration AND here.state = NEW.state
  LEFT JOIN uml2check_jumps AS j
    ON j.machine = NEW.machine AND j.source = s.configuration AND NOT {{ fits }} AND here.state IS NULL
    AND j.to_state = {% if mode == "learn" %}coalesce(NEW.state, (
      SELECT l.to_state
      FROM uml2check_active AS a
      JOIN uml2check_learnt AS l ON l.machine = a.machine AND l.from_state = a.state AND l.event = NEW.event
      WHERE a.machine = NEW.machine AND a.configuration = s.configuration
      ORDER BY l.event_id LIMIT 1
    )){% else %}NEW.state{% endif %}
{%- endif -%}
