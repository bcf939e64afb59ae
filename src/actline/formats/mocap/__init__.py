"""Motion capture: BVH and ASF/AMC."""
