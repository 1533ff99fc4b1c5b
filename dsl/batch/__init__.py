"""Parsing many images: listing them, sharing them among workers, and keeping what is done."""
