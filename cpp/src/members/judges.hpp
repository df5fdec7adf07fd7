#pragma once

#include <optional>

#include "members/blocks.hpp"

namespace coalign {

/// What the blocks of one view make of a pose. A z is a score in standard deviations of the scores at nearby
/// shifts.
struct Evidence {
  double z = 0;         ///< Of the sum of the blocks' scores, taking the blocks as independent.
  double joint_z = 0;   ///< Of that sum, by its own spread: low for stripes and lattices.
  double margin = 0;    ///< The sum's lead over the best other shift, in that spread.
  double agreeing = 0;  ///< The share of the blocks whose own best shift is the pose's.
  double noise = 0;     ///< The spread of the scores for each pixel: high for long parallel lines.
  double pixels = 0;    ///< How many were compared.
  double moved = 0;     ///< The furthest that the correction moved a block, in pixels.
};

/// Weighs the pose that `correction`, a map of the grid onto itself, leads to.
[[nodiscard]] Evidence weigh(const std::vector<Block>& blocks, const Matrix3& correction);

/// What to add to a z for the share of a view, `pixels` across, that was compared: small overlaps are many,
/// and so hold the strongest false matches.
[[nodiscard]] double overlap_credit(const Evidence& evidence, double pixels);

/// All that is known of a polished pose.
struct Dossier {
  Evidence pooled;  ///< This view and the next are not fitted to.
  Evidence coarse;
  Evidence middle;
  Evidence fine;
  double information = 0;  ///< Mutual, in nats.
  double room = 0;  ///< The log of how many footprints wide the search for this pose was; halved if the scale
                    ///< was given.
  double chance = 0;              ///< The usual z of this pair's best false poses.
  std::optional<double> opinion;  ///< The network's, of a doubtful pose.
};

/// Whether the blocks leave so much doubt, either way, that the network's opinion is worth its time.
[[nodiscard]] bool is_doubtful(const Dossier& dossier);

/// One score for each of judge_names().
[[nodiscard]] std::vector<double> scores_of(const Dossier& dossier);

}  // namespace coalign
