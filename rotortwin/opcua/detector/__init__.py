"""An OPC UA client as the board."""
