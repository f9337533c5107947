"""What makes a reading unlikely. The server cannot know that a worker was there, so it flags."""
