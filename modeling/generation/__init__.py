"""From an article to ranked headlines. Start at `generator.find_headlines`."""
