"""A folder or a zip of uploads, as a course system hands it out: who sent which files."""
