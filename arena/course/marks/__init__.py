"""`report`, in the order of its steps.

results       what became of each entry
rule          its mark, whether that is in doubt, and whose it is
more_matches  the commands that give or settle marks
report        the organiser's files, with an owner_folder for each owner
gradebook     the marks, in the course system's own export
"""
