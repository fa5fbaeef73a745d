"""Audio and video: the segments of streams, and the files behind a platform's player."""
