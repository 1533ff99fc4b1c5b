"""Results as text, JSON, COCO, tables and pictures."""
