"""`sotkit eval`: ranking trackers on a local data set with the official runners."""
