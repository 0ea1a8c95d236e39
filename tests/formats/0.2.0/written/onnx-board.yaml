format: 1
port: onnx:level.onnx
detector: {channels: [torque], rate: 100 Hz, window: 0.2 s, period: 0.1 s, labels: [healthy, overload], bits: 12, anti_alias: false, features: features.py::level}
