"""What people ask about links: to match, suggest, review, and find what is near."""
