# The twin with a virtual board, Prometheus and Grafana. See docs/reference/deployment.md.
#   docker compose up --build

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

services:
  twin:
    <<: *confined
    build: .
    # Its certificate holds this name, so it must not change with the container.
    hostname: twin
    init: true
    command:
      - serve
      - ${ROTORTWIN_SCENARIO:-som-tour}
      - --loop
      - --board=${ROTORTWIN_BOARD:-builtin:som}
      - --host=0.0.0.0
      - --pki=/data/pki
    environment:
      # Empty: OPC UA clients can only read.
      ROTORTWIN_PASSWORD: ${ROTORTWIN_PASSWORD:-}
    ports:
      - 127.0.0.1:4840:4840
      - 127.0.0.1:9840:9840
    read_only: true
    tmpfs: [/tmp]
    working_dir: /files
    volumes:
      - twin:/data
      - ${ROTORTWIN_FILES:-./examples}:/files:ro
    stop_grace_period: 20s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=15d
      - --storage.tsdb.retention.size=2GB
      # By default, any web site in the user's browser may query it.
      - --web.cors.origin=none
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    depends_on: [prometheus]
    environment:
      # A viewer with no login, and no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/rotortwin.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  twin:
  prometheus:
