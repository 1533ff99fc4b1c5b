"""One self-contained web page that shows why a parse came out as it did."""
