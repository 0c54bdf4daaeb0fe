from tests.bots.uploads import BOT as BOT
from tests.bots.uploads import bot as bot
from tests.bots.uploads import make_folder as make_folder
from tests.bots.uploads import make_zip as make_zip
