format: 1
port: /dev/ttyUSB0
baud: 921600
plain:
  binary:
    type: uint16
    header: [0x53, 0x53]
    terminator: EE
    byte_order: big
    samples: 10
    layout: by channel
    reply: {type: single, header: [0xAA], terminator: [0x55], words: 2, verdict: 2}
  channels: {ia: ±20 A}
  send: offset counts
  bits: 12
  rate: 2 kHz
  window: 0.5 s
  latency: 0.1 s
  labels: {..0.5: healthy, 0.5..: fault}
