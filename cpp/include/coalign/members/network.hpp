// A small convolutional network that has learned to tell a true overlay of two sensors from the false ones
// that the dense search finds. scripts/network trains it, and takes the constants and the cues from here.
#pragma once

#include <array>

#include "coalign/image/image.hpp"
#include "coalign/runtime/workers.hpp"

namespace coalign {

/// The overlap is resampled to about this many pixels across.
inline constexpr double kNetworkPixels = 200;
inline constexpr int kPixelsPerCell = 4;

/// Some pairs look well aligned at any pose, and some at none. So this share of what the network says of a
/// decoy, which is the pose shifted down and right by so many cells, is taken off what it says of the pose.
inline constexpr double kDecoyShare = 0.6;
inline constexpr std::array<int, 2> kDecoyShift{6, 3};

/// The cues at a pixel, in order: the orientation field's cosine and sine, the local contrast, the detail in
/// units of that contrast, and the brightness.
inline constexpr int kCues = 5;
/// This cue is positive wherever there is data. All are zero where there is none.
inline constexpr int kContrastCue = 2;

/// The cues of each pixel side by side, so kCues times as wide as the image. Each lies within ±1, and none
/// depends on the gain or the offset of the grey levels.
[[nodiscard]] Image cues_of(ImageView image);

/// Of two images of one size, about kNetworkPixels across: over zero if they seem truly aligned, and under it
/// if they seem not to be. Like a z, it grows with the root of the area that both cover.
/// Throws std::invalid_argument if their sizes differ.
[[nodiscard]] double network_opinion(ImageView first, ImageView second, Workers& workers);

}  // namespace coalign
