"""An analysis in the scene: its nodes, and what keeps them in step."""
