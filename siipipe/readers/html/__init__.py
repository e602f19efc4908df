"""Fields that exporters have folded into an HTML description."""
