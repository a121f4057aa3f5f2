# ptosim runs its own workers, hence require_serial.
- id: ptosim
  name: ptosim check
  description: Check PTO kernels for races and deadlocks, with the ptosim on the PATH
  entry: ptosim check
  language: system
  files: (\.pto|(^|/)case\.json)$
  require_serial: true
- id: ptosim-build
  name: ptosim check
  description: The same with this revision of ptosim, which pip builds once
  entry: ptosim check
  language: python
  files: (\.pto|(^|/)case\.json)$
  require_serial: true
