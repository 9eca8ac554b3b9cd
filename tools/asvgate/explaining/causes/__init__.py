"""From the traces of two commits to why a case changed. Counts lead, since they are exact."""
