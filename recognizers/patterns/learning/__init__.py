"""Learning patterns from drawings and photographs."""
