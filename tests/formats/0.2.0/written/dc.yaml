format: 1
kind: dc
nameplate: {power: 400 W, voltage: 48 V, current: 9.8 A, speed: 3000 rpm}
brush_drop: 1.2 V
