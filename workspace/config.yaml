registry:
- ./own.ini
- ./local.ini
- ./trackers.ini
stack: stack.yaml
