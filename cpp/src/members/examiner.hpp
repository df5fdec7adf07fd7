#pragma once

#include "coalign/members/matcher.hpp"
#include "members/judges.hpp"
#include "members/overlay.hpp"

namespace coalign {

/// A pose on its way through the polish.
struct Candidate {
  Matrix3 matrix;
  double rank = 0;  ///< The evidence so far, as a z; minus infinity once it is ruled out.
  double screen_z = 0;
  Dossier dossier{};
};

/// Polishes one candidate at rising resolution, in three steps of rising cost. Safe to share among the
/// workers' tasks.
class Examiner {
 public:
  /// A prior must be a similarity.
  Examiner(const Subject& moving, const Subject& fixed, const SearchSpace& space, Workers& workers)
      : moving_(moving), fixed_(fixed), space_(space), workers_(workers), overlay_(moving, fixed, workers) {}

  void screen(Candidate& candidate, View view) const;
  void advance(Candidate& candidate) const;
  /// Completes the dossier, but for its `chance`.
  void finish(Candidate& candidate) const;

  /// Under a strong tilt or stretch, a pose can fit one part of the overlap so well that the polish stays
  /// there. This follows the blocks outwards from that part, and gives a pose only if it fits clearly better.
  [[nodiscard]] std::optional<Candidate> spread(Matrix3 matrix) const;

  /// Whether the prior allows a pose that may itself be off by `slack`, a share of the image's side.
  [[nodiscard]] bool allows(const Matrix3& matrix, double slack) const;
  [[nodiscard]] const Overlay& overlay() const { return overlay_; }

 private:
  [[nodiscard]] double room_for(const Matrix3& matrix) const;
  Evidence polish(Matrix3& matrix, View view, Transform family, double reach = Overlay::kUsualReach) const;

  const Subject& moving_;
  const Subject& fixed_;
  const SearchSpace& space_;
  Workers& workers_;
  Overlay overlay_;
};

}  // namespace coalign
