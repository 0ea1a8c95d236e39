format: 1
kind: pump.py::Pump
pressure: 4 bar
flow: 54 m^3/h
