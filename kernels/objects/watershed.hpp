#pragma once

#include "kernels/objects/runs.hpp"

namespace gridkiln::objects {

/// Divides objects, whose runs have their numbers as values. Gives each pixel a number that it shares with
/// the rest of its part, which is connected, and 0 for the background.
///
/// A pixel's height is its exact distance from the background; of equal ones, the earlier pixel is higher. A
/// marker is the highest pixel of its object within `min_distance` along x and y. Every pixel climbs to a
/// peak, and the pixels of a peak that is no marker go over the highest pass to a neighbour. That is the
/// watershed cut: a maximum spanning forest rooted at the markers, which Borůvka's rounds find in any order
/// of threads.
Buffer<int> watershed(filters::Workspace& workspace, const Runs& runs, bool joins_corners, int min_distance);

}  // namespace gridkiln::objects
