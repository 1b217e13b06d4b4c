"""The parts behind `anchors`: pinning, baselines, and following code that has gone."""
