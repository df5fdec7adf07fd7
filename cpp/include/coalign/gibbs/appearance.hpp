// Finds an object that looks like a prototype, where no pixel need correspond and the tone curve may differ.
// After El-Baz, Farag and Gimel'farb, "Experiments on robust image registration using a Markov-Gibbs
// appearance model".
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "coalign/geometry/parameters.hpp"
#include "coalign/gibbs/cliques.hpp"
#include "coalign/runtime/workers.hpp"

namespace coalign {

enum class Energy : std::uint8_t {
  /// The cosine between centred co-occurrences, and how well the outline parts the object from its surround.
  contrast,
  /// The paper's potentials times co-occurrences, searched as the paper does. It often prefers a flat patch.
  paper,
};

inline constexpr Energy kDefaultEnergy = Energy::contrast;

/// Throws std::invalid_argument on an unknown name.
[[nodiscard]] Energy energy_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Energy energy);

struct Location {
  Matrix3 matrix = Matrix3::Identity();  ///< Affine, from the image to the prototype.
  bool ok = false;
  /// The chance that the carried mask and the true one have an intersection over union above one half.
  double confidence = 0;
  std::string reason;            ///< Why it is not ok.
  bool identical = false;        ///< The very object of the prototype, aligned on its pixels.
  Covariance covariance;         ///< Of the affine parameters in geometry/parameters.hpp.
  double error = 0;              ///< Expected, in pixels of the prototype.
  double misfit = 0;             ///< The part of `error` that no affine map removes.
  std::vector<double> evidence;  ///< What the confidence is computed from; empty if `identical`.
};

/// The energy with the prototype shifted over an image, neither turned nor scaled.
struct TranslationMap {
  Image energies;
  int step = 1;  ///< Its pixel (x, y) has the object's centroid on the image's pixel (step x, step y).
};

/// Cheap to copy, and safe to share among threads. Every call that takes an image throws
/// std::invalid_argument if it is tiny or has no data.
class AppearanceModel {
 public:
  /// The mask is non-zero on the object. Throws std::invalid_argument if it is empty, tiny or of another size
  /// than the prototype, or if the prototype is flat inside it.
  [[nodiscard]] static AppearanceModel learn(ImageView prototype, ImageView mask,
                                             Energy energy = kDefaultEnergy);
  /// From several examples that are aligned with one mask. The first is the prototype.
  [[nodiscard]] static AppearanceModel learn(const std::vector<ImageView>& examples, ImageView mask,
                                             Energy energy = kDefaultEnergy);

  [[nodiscard]] Location locate(ImageView image, const Execution& execution = {}) const;

  /// The energy at each of these affine matrices from the image to the prototype.
  [[nodiscard]] std::vector<double> energies(ImageView image, const std::vector<Matrix3>& matrices) const;
  /// At every `step` pixels; 0 chooses a step that suits the object's size.
  [[nodiscard]] TranslationMap translation_map(ImageView image, int step = 0,
                                               const Execution& execution = {}) const;
  /// The matrices that the winning gradient search went through.
  [[nodiscard]] std::vector<Matrix3> search_path(ImageView image, const Execution& execution = {}) const;

  /// Offsets are in pixels of the prototype, reduced if the object has more than 96 x 96 of them.
  [[nodiscard]] const std::vector<gibbs::Family>& families() const;
  /// The characteristic families, which the energy sums over.
  [[nodiscard]] const std::vector<gibbs::Family>& neighbours() const;
  /// Over the object's bounding box, at the resolution of the offsets; no data off the object.
  [[nodiscard]] Image pixel_energies() const;

 private:
  struct State;
  explicit AppearanceModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace coalign
