#include "coalign/gibbs/appearance.hpp"

#include <optional>
#include <stdexcept>

#include "gibbs/pixels.hpp"
#include "gibbs/twin.hpp"
#include "gibbs/verdict.hpp"

namespace coalign {
namespace gibbs {
namespace {

constexpr double kCertainTwin = 0.9;  ///< An agreement of detail, as is the next.
constexpr double kLikelyTwin = 0.7;
constexpr double kTwinConfidence = 0.99;
constexpr double kLeastFlow = 0.4;  ///< Below it, a pose is not worth trying as a twin.
constexpr double kLeastConfidence = 0.6;
constexpr double kShapeMisfit = 0.1;  ///< How far individuals depart from an affine map, in object units.
constexpr double kSamePlace = 0.25;   ///< Object units.

constexpr double kTranslationsPerSide = 12;
constexpr double kUsualTranslations = 4096;
constexpr double kMostTranslations = 4096.0 * 4096;
constexpr int kPaperSteps = 40;

Location twin_location(const Refinement& refinement) {
  return {refinement.matrix, true, kTwinConfidence, "", true, refinement.covariance, refinement.error,
          refinement.misfit, {}};
}

Location individual_location(const Matrix3& matrix, const Verdict& verdict, double side) {
  const bool ok = verdict.confidence >= kLeastConfidence;
  const double misfit = kShapeMisfit * side;
  return {matrix,
          ok,
          verdict.confidence,
          ok ? "" : std::string("no such object was found: ") + verdict.doubt,
          false,
          covariance_of_shift(matrix, Transform::affine, Eigen::Matrix2d::Identity() * misfit * misfit / 2),
          misfit,
          misfit,
          verdict.evidence};
}

}  // namespace
}  // namespace gibbs

struct AppearanceModel::State {
  State(gibbs::Prototype learnt, Energy energy) : prototype(std::move(learnt)) {
    if (energy == Energy::paper) {
      neighbours = gibbs::strongest_families(prototype.families);
      paper.emplace(prototype.objects, prototype.object_pose, neighbours, gibbs::Form::linear);
    } else {
      neighbours = gibbs::spread_families(prototype.families);
    }
  }

  [[nodiscard]] Matrix3 matrix_of(const gibbs::Search& search, const Matrix3& pose) const {
    return prototype.pose * invert(pose) * search.scene_from_image();
  }

  [[nodiscard]] double energy(const gibbs::Search& search, const Matrix3& pose) const {
    return paper ? paper->exact(search.scene().tones(), pose) : search.energy(pose);
  }

  /// The pose on the scene that puts the centroid on a pixel of the image, with no turn or change of scale.
  [[nodiscard]] Matrix3 shifted(const gibbs::Search& search, const Point& centroid) const {
    return search.scene_from_image() * shift_by(centroid) * turn_by(0, gibbs::side_of(prototype.pose));
  }

  [[nodiscard]] TranslationMap translations(const gibbs::Search& search, Size image, int step,
                                            Workers& workers) const {
    if (step < 0) throw std::invalid_argument("the step between translations cannot be negative");
    if (step == 0) {
      step = static_cast<int>(std::ceil(std::max(gibbs::side_of(prototype.pose) / gibbs::kTranslationsPerSide,
                                                 std::sqrt(image.area() / gibbs::kUsualTranslations))));
    }
    if (image.area() / step / step > gibbs::kMostTranslations) {
      throw std::invalid_argument("there are over 16 million translations: take a longer step");
    }
    TranslationMap map{Image((image.width - 1) / step + 1, (image.height - 1) / step + 1), step};
    workers.for_each(static_cast<int>(map.energies.size()), [&](int index) {
      const int row = index / map.energies.width();
      const Point centroid = Point(index % map.energies.width(), row) * step;
      map.energies.data()[index] = static_cast<float>(energy(search, shifted(search, centroid)));
    });
    return map;
  }

  /// The paper's search: the best translation, and then uphill.
  [[nodiscard]] std::vector<gibbs::Candidate> paper_path(const gibbs::TextureEnergy& linear,
                                                         const gibbs::Search& search, Size image,
                                                         Workers& workers) const {
    const TranslationMap map = translations(search, image, 0, workers);
    int best = 0;
    gibbs::pixels(map.energies).maxCoeff(&best);
    const int row = best / map.energies.width();
    const Point centroid = Point(best % map.energies.width(), row) * map.step;
    return gibbs::climb(
        [&](const Matrix3& pose, gibbs::Slope& slope) {
          return linear.smooth(search.scene().tones(), pose, &slope);
        },
        shifted(search, centroid), gibbs::kPaperSteps);
  }

  /// The paper's energy cannot tell whether it is right, so it is trusted only where the default agrees.
  [[nodiscard]] Location locate_as_paper(const gibbs::TextureEnergy& linear, ImageView image,
                                         Workers& workers) const {
    const gibbs::Search search(prototype, image);
    const Matrix3 pose = paper_path(linear, search, size_of(image), workers).back().pose;
    const gibbs::Peak peak = search.find(workers);
    gibbs::Verdict verdict = gibbs::judge(prototype, search, peak);
    if (gibbs::distance(peak.path.back().pose, pose) > gibbs::kSamePlace) {
      verdict.confidence = 0;
      verdict.doubt = "the paper's energy peaks where the default energy does not";
    }
    return gibbs::individual_location(matrix_of(search, pose), verdict, gibbs::side_of(prototype.pose));
  }

  [[nodiscard]] Location locate(ImageView image, Workers& workers) const {
    gibbs::TwinSearch twins(prototype, image, workers);
    twins.sweep();
    if (twins.agreement() >= gibbs::kCertainTwin) return gibbs::twin_location(twins.refined());

    const gibbs::Search search(prototype, image);
    const gibbs::Peak peak = search.find(workers);
    std::vector<Matrix3> poses;
    for (const Matrix3& pose : peak.finalists) {
      if (search.cues(pose).flow >= gibbs::kLeastFlow)
        poses.emplace_back(invert(search.scene_from_image()) * pose);
    }
    twins.try_poses(poses);
    if (twins.agreement() >= gibbs::kLikelyTwin) return gibbs::twin_location(twins.refined());
    return gibbs::individual_location(matrix_of(search, peak.path.back().pose),
                                      gibbs::judge(prototype, search, peak), gibbs::side_of(prototype.pose));
  }

  gibbs::Prototype prototype;
  std::vector<gibbs::Family> neighbours;
  std::optional<gibbs::TextureEnergy> paper;
};

std::string_view name_of(Energy energy) { return energy == Energy::paper ? "paper" : "contrast"; }

Energy energy_named(std::string_view name) {
  for (const Energy energy : {Energy::contrast, Energy::paper}) {
    if (name == name_of(energy)) return energy;
  }
  throw std::invalid_argument("unknown energy '" + std::string(name) + "': choose contrast or paper");
}

AppearanceModel AppearanceModel::learn(ImageView prototype, ImageView mask, Energy energy) {
  return learn(std::vector{prototype}, mask, energy);
}

AppearanceModel AppearanceModel::learn(const std::vector<ImageView>& examples, ImageView mask,
                                       Energy energy) {
  return AppearanceModel(std::make_shared<const State>(gibbs::learn_prototype(examples, mask), energy));
}

Location AppearanceModel::locate(ImageView image, const Execution& execution) const {
  gibbs::validate(image, "the image");
  Workers workers(execution);
  return state_->paper ? state_->locate_as_paper(*state_->paper, image, workers)
                       : state_->locate(image, workers);
}

std::vector<double> AppearanceModel::energies(ImageView image, const std::vector<Matrix3>& matrices) const {
  gibbs::validate(image, "the image");
  const gibbs::Search search(state_->prototype, image);
  std::vector<double> energies;
  for (const Matrix3& matrix : matrices) {
    const Matrix3 pose = search.scene_from_image() * invert(matrix) * state_->prototype.pose;
    if (!pose.allFinite() || !matrix.row(2).isApprox(Eigen::RowVector3d(0, 0, 1)) ||
        matrix(0, 0) * matrix(1, 1) <= matrix(0, 1) * matrix(1, 0)) {
      throw std::invalid_argument("the matrix must be finite, affine, invertible and not mirrored");
    }
    energies.push_back(state_->energy(search, pose));
  }
  return energies;
}

TranslationMap AppearanceModel::translation_map(ImageView image, int step, const Execution& execution) const {
  gibbs::validate(image, "the image");
  Workers workers(execution);
  return state_->translations(gibbs::Search(state_->prototype, image), size_of(image), step, workers);
}

std::vector<Matrix3> AppearanceModel::search_path(ImageView image, const Execution& execution) const {
  gibbs::validate(image, "the image");
  Workers workers(execution);
  const gibbs::Search search(state_->prototype, image);
  std::vector<Matrix3> matrices;
  for (const gibbs::Candidate& step :
       state_->paper ? state_->paper_path(*state_->paper, search, size_of(image), workers)
                     : search.find(workers).path) {
    matrices.push_back(state_->matrix_of(search, step.pose));
  }
  return matrices;
}

const std::vector<gibbs::Family>& AppearanceModel::families() const { return state_->prototype.families; }

const std::vector<gibbs::Family>& AppearanceModel::neighbours() const { return state_->neighbours; }

Image AppearanceModel::pixel_energies() const {
  return gibbs::pixel_energies(state_->prototype.objects.front(), state_->neighbours);
}

}  // namespace coalign
