"""The organiser's work: importing a folder of uploads, and reporting on them. No printing."""
