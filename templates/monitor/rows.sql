DELETE FROM uml2check_monitor WHERE format = {{ format }};
INSERT INTO uml2check_monitor VALUES ({{ format }}, '{{ mode }}');
{% for table in replaced -%}
DELETE FROM uml2check_{{ table }};
{% endfor -%}
{% for insert in inserts -%}
INSERT INTO uml2check_{{ insert.table }} VALUES
  {{ insert.rows }};
{% endfor -%}
DELETE FROM uml2check_alarms WHERE (machine, state) NOT IN (SELECT machine, state FROM uml2check_exposed)
{%- if mode == "enforce" %}
  -- Learnt moves are not followed in this mode, so what they have exposed stays on record.
  AND event_id IS NULL
{%- endif %};
INSERT INTO uml2check_alarms (machine, state)
  SELECT machine, state FROM uml2check_exposed EXCEPT SELECT machine, state FROM uml2check_alarms;
