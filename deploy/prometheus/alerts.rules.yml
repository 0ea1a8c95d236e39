# `blame` follows a run's outcome: `board` is what fails a run, `bench` what spoils one.
# No alert is about an injected fault, which is the twin's job.
# In a plant, each alert has its machine's name as a label, and its summary begins with that.
groups:
  - name: rotortwin.board_alerts
    rules:
      - alert: RotortwinRunFailed
        expr: increase(rotortwin_runs_total{outcome="fail"}[10m]) > 0
        labels: {severity: critical, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board failed a run in the last 10 minutes."
      - alert: RotortwinFaultMissed
        expr: increase(rotortwin_episodes_total{result="missed"}[10m]) > 0
        labels: {severity: critical, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board missed {{ $labels.label }} in the last 10 minutes."
      - alert: RotortwinFalseAlarm
        expr: increase(rotortwin_false_alarms_total[10m]) > 0
        labels: {severity: warning, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board raised an alarm on a healthy machine in the last 10 minutes."
      - alert: RotortwinWrongTrip
        expr: increase(rotortwin_trips_total{finding=~"early|late|nuisance"}[10m]) > 0
        labels: {severity: critical, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board made a wrong trip ({{ $labels.finding }}) in the last 10 minutes."
      - alert: RotortwinAccuracyLow
        expr: instance:rotortwin_accuracy:ratio_rate5m < 0.9
        for: 2m
        labels: {severity: warning, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}Only {{ $value | humanizePercentage }} of judged windows are right."
      - alert: RotortwinVerdictsMissing
        expr: instance:rotortwin_no_answer:ratio_rate5m > 0.01
        for: 1m
        labels: {severity: critical, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}{{ $value | humanizePercentage }} of due verdicts are late or missing."
      - alert: RotortwinFramesLost
        expr: instance:rotortwin_link_loss:ratio_rate5m > 0.001
        for: 2m
        labels: {severity: warning, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board does not get {{ $value | humanizePercentage }} of its frames."
      - alert: RotortwinBoardReset
        expr: increase(rotortwin_board_resets_total[10m]) > 0
        labels: {severity: warning, blame: board}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The board reset during a run in the last 10 minutes."

  - name: rotortwin.bench_alerts
    rules:
      - alert: RotortwinDown
        expr: up{job="rotortwin"} == 0
        for: 1m
        labels: {severity: critical, blame: bench}
        annotations:
          summary: The twin does not answer at {{ $labels.instance }}.
      - alert: RotortwinClockStopped
        expr: rate(rotortwin_steps_total[1m]) == 0 and ignoring (machine) up == 1
        for: 1m
        labels: {severity: critical, blame: bench}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}The twin answers, but makes no steps. Is the board plugged in?"
      - alert: RotortwinBenchError
        expr: increase(rotortwin_runs_total{outcome="error"}[10m]) > 0
        labels: {severity: warning, blame: bench}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}A run ended in a bench error in the last 10 minutes. The twin's log says why."
      - alert: RotortwinStepsLate
        expr: instance:rotortwin_late_steps:ratio_rate5m > 0.01
        for: 5m
        labels: {severity: warning, blame: bench}
        annotations:
          summary: "{{ with $labels.machine }}{{ . }}: {{ end }}{{ $value | humanizePercentage }} of steps begin over 1 ms late. The host is too busy."
