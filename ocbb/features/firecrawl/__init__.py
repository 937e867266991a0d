"""Web research through the Firecrawl service."""
