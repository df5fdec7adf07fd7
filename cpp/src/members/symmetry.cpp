#include "members/symmetry.hpp"

#include "members/examiner.hpp"
#include "members/sweep.hpp"

namespace coalign {

bool looks_symmetric(const Subject& subject, Workers& workers) {
  constexpr Sweep kGlance{{Cue::orientation, 6, 3}, 26, 64, 1, 0};
  constexpr View kCloseLook{kGlance.cells * kGlance.look.pixels_per_cell, false};
  // Nine ordinary scenes in ten stay under each. A head passes the first; symmetry of fine detail, the
  // second.
  constexpr double kLeastScore = 8.7;
  constexpr double kLeastZ = 7;
  const ImageView small = subject.pyramid().level(Pyramid::level_near(kCloseLook.pixels / subject.side()));
  const Image mirrored_pixels = flipped(small);
  const Subject mirrored(mirrored_pixels);
  const Subject plain(small);
  const std::vector<Peak> peaks = sweep(mirrored, plain, kGlance, {{1}}, workers);
  if (peaks.empty()) return false;
  if (peaks.front().score > kLeastScore) return true;
  const SearchSpace turns{Transform::rigid, std::nullopt};
  Candidate axis{peaks.front().matrix};
  Examiner(mirrored, plain, turns, workers).screen(axis, kCloseLook);
  return axis.screen_z > kLeastZ;
}

}  // namespace coalign
