"""What three-phase motors share: the mains, the load, and a drive between mains and windings."""
