"""The panel of Spine US Live."""
