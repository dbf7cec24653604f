# Give a failed node a quarter of an hour to come back before its data is copied elsewhere.
statefulGrace: 15m
