# A real board in place of the virtual one, on a Linux host. See docs/reference/deployment.md.
#   docker compose -f docker-compose.yml -f docker-compose.serial.yml up --build

services:
  twin:
    devices:
      - ${ROTORTWIN_DEVICE:-/dev/ttyUSB0}:/dev/ttyBOARD
    # The group that owns the device on the host. 20 is dialout on Debian and Ubuntu.
    group_add: ["${ROTORTWIN_DEVICE_GROUP:-20}"]
    command:
      - serve
      - ${ROTORTWIN_SCENARIO:-som-tour}
      - --loop
      - --board=${ROTORTWIN_BOARD:-/dev/ttyBOARD}
      - --host=0.0.0.0
      - --pki=/data/pki
      - --baud=${ROTORTWIN_BAUD:-921600}
