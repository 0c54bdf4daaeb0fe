from arena.publish.site import bot_key as bot_key
