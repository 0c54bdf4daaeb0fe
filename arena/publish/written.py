from arena.publish.folder import Written as Written
