description: A minute with no fault, on a rotor whose tolerances are drawn from the seed.
machine: amb-compressor
duration: 60 s
timeline:
  - {at: 0 s, commission: 1.5 s}
