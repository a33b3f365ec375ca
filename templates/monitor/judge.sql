{#- Runs once the event's row is filled in and its instance has moved. Under `enforce`, a violation raises an error. -#}
{% if dialect == "sqlite" %}{% set row = "uml2check_events" %}{% else %}{% set row = "(SELECT NEW.*)" %}{% endif -%}
{% set event = row ~ " AS e
    JOIN uml2check_configurations AS c ON c.machine = e.machine AND c.configuration = e.source" -%}
{% set violation = "INSERT INTO uml2check_violations
    SELECT e.id, e.machine, e.instance, c.state, c.first_leaf, e.event" %}
  {{ violation }}, e.surprise
    FROM {{ event }}
    WHERE e.id = NEW.id AND e.surprise <> 'learnt';
{% for condition in conditions %}
  {{ violation }}, {{ condition.reason }}
    FROM {{ event }}
    WHERE e.id = NEW.id AND CASE WHEN NEW.machine IN ({{ condition.machines }})
{%- if not condition.is_invariant %} AND (
      EXISTS (SELECT 1 FROM uml2check_checks AS k WHERE (k.machine, k.configuration, k.occasion, k.cause, k.name)
        = (e.machine, e.source, e.outcome, e.cause, {{ condition.name }}))
      OR EXISTS (SELECT 1 FROM uml2check_checks AS k WHERE (k.machine, k.configuration, k.occasion, k.cause, k.name)
        = (e.machine, e.target, 'rests', '', {{ condition.name }}))
      OR e.is_first AND EXISTS (SELECT 1 FROM uml2check_checks AS k WHERE (k.machine, k.configuration, k.occasion, k.cause, k.name)
        = (e.machine, e.source, 'started', '', {{ condition.name }}))
    ){% endif %} THEN NOT coalesce((
{{ condition.sql }}
    ), FALSE) ELSE FALSE END;
{% endfor -%}
{% if mode == "learn" %}
  INSERT INTO uml2check_learnt
    SELECT seen.*, NEW.id
    FROM (
      SELECT e.machine, coalesce(j.from_state, c.first_leaf) AS from_state, e.event,
        coalesce(j.to_state, c.first_leaf) AS to_state
      FROM {{ event }}
      LEFT JOIN uml2check_jumps AS j
        ON e.outcome = 'jumped' AND j.machine = e.machine AND j.source = e.source AND j.to_state = e.cause
      WHERE e.id = NEW.id AND e.surprise = 'learnt'
    ) AS seen
    WHERE TRUE ON CONFLICT DO NOTHING;
{% endif -%}
