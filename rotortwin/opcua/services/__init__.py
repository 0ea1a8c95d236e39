"""The OPC UA services of Part 4, on a `Model`. asyncua supplies the channel and the codec."""
