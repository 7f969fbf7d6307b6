"""The panel of Spine US Nerve."""
