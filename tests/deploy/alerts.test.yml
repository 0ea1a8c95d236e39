# For `promtool test rules`.
rule_files:
  - ../../deploy/prometheus/recording.rules.yml
  - ../../deploy/prometheus/alerts.rules.yml
evaluation_interval: 30s
group_eval_order: [rotortwin.score, rotortwin.bench, rotortwin.board_alerts, rotortwin.bench_alerts]

tests:
  - name: a good board on a quiet host raises nothing, whatever faults are injected
    interval: 30s
    input_series:
      - {series: 'up{job="rotortwin"}', values: 1+0x40}
      - {series: 'up{job="another"}', values: 0+0x40}
      - {series: 'rotortwin_steps_total{job="rotortwin"}', values: 0+30000x40}
      - {series: 'rotortwin_runs_total{outcome="pass"}', values: 0+1x40}
      - {series: 'rotortwin_runs_total{outcome="stopped"}', values: 0+1x40}
      - {series: 'rotortwin_runs_total{outcome="fail"}', values: 0+0x40}
      - {series: 'rotortwin_episodes_total{label="overload", result="identified"}', values: 0+2x40}
      - {series: 'rotortwin_episodes_total{label="overload", result="masked"}', values: 0+1x40}
      - {series: 'rotortwin_trips_total{finding="in_time"}', values: 0+1x40}
      - {series: 'rotortwin_trips_total{finding="allowed"}', values: 0+1x40}
      - {series: 'rotortwin_windows_total{state="judged"}', values: 0+200x40}
      - {series: rotortwin_correct_windows_total, values: 0+182x40}
      - {series: rotortwin_unanswered_windows_total, values: 0+1x40}
      - {series: rotortwin_false_alarms_total, values: 0+0x40}
      - {series: rotortwin_step_lateness_seconds_count, values: 0+30000x40}
      - {series: rotortwin_late_steps_total, values: 0+270x40}
      - {series: rotortwin_link_frames_sent_total, values: 0+3000x40}
      - {series: rotortwin_link_frames_lost_total, values: 0+2x40}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[20m])", eval_time: 20m, exp_samples: []}

  - name: one mishap raises its alert at once, for ten minutes
    interval: 30s
    input_series:
      - {series: 'rotortwin_runs_total{outcome="fail"}', values: 0+0x3 1+0x40}
      - {series: 'rotortwin_runs_total{outcome="error"}', values: 0+0x3 1+0x40}
      - {series: 'rotortwin_episodes_total{label="broken_bar", result="missed"}', values: 0+0x3 1+0x40}
      - {series: rotortwin_false_alarms_total, values: 0+0x3 1+0x40}
      - {series: rotortwin_board_resets_total, values: 0+0x3 1+0x40}
      - {series: 'rotortwin_trips_total{finding="nuisance"}', values: 0+0x3 1+0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90s, exp_samples: []}
      - {expr: count(ALERTS), eval_time: 11m, exp_samples: [{labels: "{}", value: 6}]}
      - {expr: ALERTS, eval_time: 13m, exp_samples: []}
    alert_rule_test:
      - alertname: RotortwinRunFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, blame: board, outcome: fail}
            exp_annotations: {summary: The board failed a run in the last 10 minutes.}
      - alertname: RotortwinBenchError
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, blame: bench, outcome: error}
            exp_annotations:
              summary: A run ended in a bench error in the last 10 minutes. The twin's log says why.
      - alertname: RotortwinFaultMissed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, blame: board, label: broken_bar, result: missed}
            exp_annotations: {summary: The board missed broken_bar in the last 10 minutes.}
      - alertname: RotortwinFalseAlarm
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, blame: board}
            exp_annotations:
              summary: The board raised an alarm on a healthy machine in the last 10 minutes.
      - alertname: RotortwinWrongTrip
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, blame: board, finding: nuisance}
            exp_annotations:
              summary: The board made a wrong trip (nuisance) in the last 10 minutes.
      - alertname: RotortwinBoardReset
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, blame: board}
            exp_annotations: {summary: The board reset during a run in the last 10 minutes.}

  - name: a poor ratio raises its alert once it has lasted
    interval: 30s
    input_series:
      - {series: 'rotortwin_windows_total{state="judged"}', values: 0+200x20}
      - {series: rotortwin_correct_windows_total, values: 0+178x20}
      - {series: rotortwin_unanswered_windows_total, values: 0+3x20}
      - {series: rotortwin_step_lateness_seconds_count, values: 0+30000x20}
      - {series: rotortwin_late_steps_total, values: 0+330x20}
      - {series: rotortwin_link_frames_sent_total, values: 0+3000x20}
      - {series: rotortwin_link_frames_lost_total, values: 0+6x20}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
    alert_rule_test:
      - alertname: RotortwinAccuracyLow
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, blame: board}
            exp_annotations: {summary: Only 89% of judged windows are right.}
      - alertname: RotortwinVerdictsMissing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, blame: board}
            exp_annotations: {summary: 1.5% of due verdicts are late or missing.}
      - alertname: RotortwinFramesLost
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, blame: board}
            exp_annotations: {summary: The board does not get 0.2% of its frames.}
      - alertname: RotortwinStepsLate
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, blame: bench}
            exp_annotations: {summary: 1.1% of steps begin over 1 ms late. The host is too busy.}

  - name: a twin that is gone is told from one that stands still, and from one that restarts
    interval: 15s
    input_series:
      - {series: 'up{job="rotortwin", instance="gone"}', values: 1+0x7 0+0x20}
      - {series: 'rotortwin_steps_total{job="rotortwin", instance="gone"}', values: 0+15000x7}
      - {series: 'up{job="rotortwin", instance="still"}', values: 1+0x28}
      - {series: 'rotortwin_steps_total{job="rotortwin", instance="still"}', values: 0+15000x7 105000+0x20}
      - {series: 'up{job="rotortwin", instance="back"}', values: 1+0x17 0 0 1+0x8}
      - {series: 'rotortwin_steps_total{job="rotortwin", instance="back"}', values: 0+15000x17 _ _ 0+15000x8}
    alert_rule_test:
      - alertname: RotortwinDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, blame: bench, job: rotortwin, instance: gone}
            exp_annotations: {summary: The twin does not answer at gone.}
      - alertname: RotortwinClockStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, blame: bench, job: rotortwin, instance: still}
            exp_annotations: {summary: "The twin answers, but makes no steps. Is the board plugged in?"}

  - name: in a plant, an alert is about one machine and names it
    interval: 15s
    input_series:
      - {series: 'up{job="rotortwin", instance="hall"}', values: 1+0x28}
      - {series: 'rotortwin_steps_total{job="rotortwin", instance="hall", machine="Fan"}', values: 0+15000x28}
      - {series: 'rotortwin_steps_total{job="rotortwin", instance="hall", machine="Pump"}', values: 0+15000x7 105000+0x20}
      - {series: 'rotortwin_windows_total{machine="Fan", state="judged"}', values: 0+100x28}
      - {series: 'rotortwin_correct_windows_total{machine="Fan"}', values: 0+50x28}
      - {series: 'rotortwin_windows_total{machine="Pump", state="judged"}', values: 0+100x28}
      - {series: 'rotortwin_correct_windows_total{machine="Pump"}', values: 0+100x28}
    alert_rule_test:
      - alertname: RotortwinClockStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, blame: bench, job: rotortwin, instance: hall, machine: Pump}
            exp_annotations: {summary: "Pump: The twin answers, but makes no steps. Is the board plugged in?"}
      - alertname: RotortwinAccuracyLow
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, blame: board, machine: Fan}
            exp_annotations: {summary: "Fan: Only 50% of judged windows are right."}
