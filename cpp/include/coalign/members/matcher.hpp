#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coalign/geometry/prior.hpp"
#include "coalign/image/image.hpp"
#include "coalign/runtime/workers.hpp"

namespace coalign {

/// Which poses a search may return.
struct SearchSpace {
  Transform transform = Transform::affine;
  std::optional<Prior> prior;
};

/// A polished pose, with what each judge makes of it.
struct Hypothesis {
  Matrix3 matrix;
  std::vector<double> scores;  ///< One for each of judge_names(); finite, and higher is better.
};

/// The dense proposers, cheapest first.
[[nodiscard]] std::vector<std::string> dense_proposers();
/// The judges. The first is the best alone, and ranks hypotheses.
[[nodiscard]] std::vector<std::string> judge_names();

/// Proposes, polishes and judges poses for one pair, and keeps what the proposers share.
/// What a call returns does not depend on the calls before it.
class Matcher {
 public:
  /// The pixels and `workers` must outlive the matcher.
  /// Throws std::invalid_argument on an image that is empty, tiny, flat or wholly masked, or a prior
  /// that is bad or mirrors.
  Matcher(ImageView moving, ImageView fixed, const SearchSpace& space, Workers& workers);
  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;
  ~Matcher();

  /// Distinct poses from one of dense_proposers(), best first; there may be none.
  [[nodiscard]] std::vector<Hypothesis> propose(std::string_view proposer);

  /// Polishes and judges poses from elsewhere, in their order. Drops those that are degenerate, outside the
  /// prior, or the same as an earlier one.
  [[nodiscard]] std::vector<Hypothesis> assess(const std::vector<Matrix3>& poses);

  /// A projective pose near this one that fits clearly better, if there is one.
  [[nodiscard]] std::optional<Matrix3> better_in_perspective(const Matrix3& pose) const;

  /// Whether the smaller image under a pose roughly matches its own mirror image.
  [[nodiscard]] bool looks_symmetric(const Matrix3& pose) const;

  /// The moving and the fixed pixels to refine a pose on: undeclared collars, and marks that stay in place in
  /// spite of that pose, are "no data".
  [[nodiscard]] std::array<ImageView, 2> pixels_for(const Matrix3& pose) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace coalign
