format: 1
port: opcua
hello_timeout: 10 min
trips: [open_phase, overload]
recloses: [healthy]
