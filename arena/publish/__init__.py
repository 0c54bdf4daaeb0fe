"""`site` fills a `folder`, as a report does. `replay_page` is one match as one file."""
