"""An organiser's jobs: import, report, publish and disqualify."""
