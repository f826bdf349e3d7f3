{{/* What differs between the three kinds of workload. Each takes root and s, the workload's merged values. */}}

{{- define "bank.config" -}}
{{- $values := .root.Values }}
{{- $config := dict "PORT" .s.containerPort }}
{{- with $values.tracing.endpoint }}{{ $_ := set $config "OTEL_EXPORTER_ZIPKIN_ENDPOINT" . }}{{ end }}
{{- range $role := .s.uses }}
  {{- if eq $role "aws" }}
    {{- $_ := set $config "AWS_DEFAULT_REGION" $values.aws.region }}
    {{- $_ := set $config "AWS_EC2_METADATA_DISABLED" "true" }}
    {{- with $values.aws.endpoint }}{{ $_ := set $config "AWS_ENDPOINT_URL" . }}{{ end }}
  {{- else }}
    {{- $other := get $values.services $role | default $values.outside.cardnet }}
    {{- $form := get (dict "database" "postgresql://bank@%s:%v/bank" "cache" "redis://%s:%v") $role | default "http://%s:%v" }}
    {{- $_ := set $config (printf "%s_URL" (upper $other.name)) (printf $form $other.name $other.port) }}
  {{- end }}
{{- end }}
{{- range $name, $value := .s.config }}{{ $_ := set $config (upper $name) $value }}{{ end }}
{{- range $name, $value := $config }}
{{ $name }}: {{ include "bank.text" $value | quote }}
{{- end }}
{{- end }}

{{- define "bank.kind.service" -}}
{{- $values := .root.Values }}
user: 10001
image: {{ $values.images.bank }}
annotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: {{ .s.containerPort | quote }}
  checksum/config: {{ include "bank.config" . | sha256sum | trunc 16 | quote }}
container:
  command: [python, -S, /opt/launcher/launch.py]
  args: {{ .s.command | default (list "python" "-m" (printf "services.%s" (get $values.services .s.role).name)) | toJson }}
  envFrom:
    - configMapRef: {name: {{ .s.name }}-config}
    {{- if has "aws" .s.uses }}
    - secretRef: {name: aws-credentials}
    {{- end }}
env:
  SOURCE_URL: {{ $values.source.url | quote }}
  SOURCE_REVISION: {{ .s.revision | default $values.source.revision | quote }}
  SOURCE_TOKEN: {{ include "bank.secretRef" (list "source-credentials" "token") }}
  {{- range $role := list "database" "cache" }}
  {{- if has $role $.s.uses }}
  {{- $name := (get $values.services $role).name }}
  {{ upper $name }}_PASSWORD: {{ include "bank.secretRef" (list (printf "%s-credentials" $name) "password") }}
  {{- end }}
  {{- end }}
volumeMounts:
  - {name: launcher, mountPath: /opt/launcher, readOnly: true}
volumes:
  - {name: launcher, configMap: {name: launcher}}
{{- end }}

{{- define "bank.kind.database" -}}
user: 999
image: {{ .root.Values.images.postgres }}
annotations: {}
container:
  {{- if .s.command }}
  command: {{ toJson .s.command }}
  {{- else }}
  command:
    - sh
    - -ec
    - |
      if [ ! -d "$PGDATA" ]; then
        rm -rf new
        initdb -D new -U postgres -E UTF8 --no-locale --no-sync --auth=scram-sha-256 --pwfile=/secrets/password >/dev/null
        echo 'host all all all scram-sha-256' >>new/pg_hba.conf
        printf '%s\n' "CREATE ROLE bank LOGIN PASSWORD '$PASSWORD'" 'CREATE DATABASE bank OWNER bank STRATEGY file_copy' |
          postgres --single -F -D new postgres >/dev/null
        postgres --single -j -F -D new -c exit_on_error=on bank >/dev/null <<SQL
      -- For on-call. It reads everything but passwords, and its queries may hold personal data, so they are not logged.
      CREATE ROLE readonly LOGIN PASSWORD '$READONLY_PASSWORD' CONNECTION LIMIT 6 IN ROLE pg_monitor;
      ALTER ROLE readonly SET default_transaction_read_only = on;
      ALTER ROLE readonly SET temp_file_limit = '256MB';
      ALTER ROLE readonly SET log_min_messages = panic;
      ALTER ROLE readonly SET track_activities = off;
      ALTER ROLE readonly SET tcp_user_timeout = 0;  -- or a pause while reading a large result would end it
      ALTER DEFAULT PRIVILEGES FOR ROLE bank GRANT USAGE ON SCHEMAS TO readonly;
      ALTER DEFAULT PRIVILEGES FOR ROLE bank GRANT SELECT ON TABLES TO readonly;
      ALTER DEFAULT PRIVILEGES FOR ROLE bank GRANT SELECT ON SEQUENCES TO readonly;
      CREATE FUNCTION withhold_passwords() RETURNS event_trigger LANGUAGE plpgsql AS '
      DECLARE t regclass; readable text;
      BEGIN
        FOR t, readable IN
          SELECT attrelid, string_agg(quote_ident(attname), '','') FILTER (WHERE attname !~ ''^password'')
          FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid IN
            (SELECT objid FROM pg_event_trigger_ddl_commands() WHERE object_type ~ ''^table'')
          GROUP BY attrelid HAVING bool_or(attname ~ ''^password'')
        LOOP
          EXECUTE format(''REVOKE SELECT ON %s FROM readonly'', t);
          CONTINUE WHEN readable IS NULL;
          EXECUTE format(''GRANT SELECT (%s) ON %s TO readonly'', readable, t);
        END LOOP;
      END';
      CREATE EVENT TRIGGER withhold_passwords ON ddl_command_end
        WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'ALTER TABLE') EXECUTE FUNCTION withhold_passwords();
      SQL
        mv new "$PGDATA"
      fi
      ulimit -d 98304  # KiB for each process, so that a greedy query fails alone
      exec postgres "$@"
    - postgres
  {{- end }}
  args:
    - --port={{ .s.containerPort }}
    - --listen_addresses=*
    - --unix_socket_directories=/srv
    {{- range $name, $value := .s.settings }}
    - {{ printf "--%s=%s" $name (include "bank.text" $value) | quote }}
    {{- end }}
env:
  PGDATA: /srv/data
  PASSWORD: {{ include "bank.secretRef" (list (printf "%s-credentials" .s.name) "password") }}
  READONLY_PASSWORD: {{ include "bank.secretRef" (list (printf "%s-credentials" .s.name) "readonly-password") }}
volumeMounts:
  - {name: credentials, mountPath: /secrets, readOnly: true}
volumes:
  - {name: credentials, secret: {secretName: {{ .s.name }}-credentials}}
{{- end }}

{{- define "bank.kind.cache" -}}
user: 999
image: {{ .root.Values.images.valkey }}
annotations: {}
container:
  command: {{ .s.command | default (list "valkey-server") | toJson }}
  args:
    {{- range $name, $value := mergeOverwrite (dict "port" .s.containerPort "requirepass" "$(PASSWORD)" "save" "") .s.settings }}
    - --{{ $name }}
    - {{ include "bank.text" $value | quote }}
    {{- end }}
env:
  PASSWORD: {{ include "bank.secretRef" (list (printf "%s-credentials" .s.name) "password") }}
volumeMounts: []
volumes: []
{{- end }}
