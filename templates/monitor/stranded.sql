SELECT 'uml2check: nothing was installed, since the state of these instances is gone (' || max(total) || ' in all): '
    || {% if dialect == "sqlite" %}group_concat{% else %}string_agg{% endif %}(name, '; ') AS message
  FROM (
    SELECT i.machine || ' ' || i.instance || ' in ' || i.configuration AS name, count(*) OVER () AS total
    FROM uml2check_instances AS i
    WHERE NOT EXISTS (
      SELECT 1 FROM uml2check_configurations AS c WHERE c.machine = i.machine AND c.configuration = i.configuration
    )
    ORDER BY i.machine, i.instance LIMIT 50
  ) AS stranded
