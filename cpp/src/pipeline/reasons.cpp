#include "pipeline/reasons.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>

namespace coalign {
namespace {

/// Below this confidence, the best guess is no more than unrelated images give.
constexpr double kNothingInCommon = 0.1;
/// The expected error that an answer may have, as a share of the overlap's width.
constexpr double kMostError = 0.04;

constexpr const char* kMirrored =
    "one image is a mirror image of the other; flip it, or allow that with mirror=True (--mirror)";

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);  // NOLINT(cppcoreguidelines-pro-bounds-array-to-pointer-decay)
  return stream.str();
}

double rounded(double value, double steps = 1) { return std::round(value * steps) / steps + 0.0; }

/// Whether the first stage finds the mirror image to fit clearly better than the pose of `search` does.
/// A head or a leaf matches its mirror image about as well, which is no reason to flip it.
bool mirror_fits_better(const Search& search, ImageView moving, ImageView fixed, Transform transform,
                        const RegisterOptions& options, Workers& workers) {
  constexpr double kClearLead = 1.5;  // In spreads of the first judge.
  Search mirrored(moving, fixed, {transform, std::nullopt}, true, options, workers);
  mirrored.run(Stages::first);
  const Verdict& own = search.verdict();
  const Verdict& other = mirrored.verdict();
  const std::vector<Judge>& judges = search.ensemble().judges;
  if (!other.vote || !(own.accepted || other.accepted)) return false;
  if (!own.vote || judges.empty()) return !own.accepted;
  return other.vote->winner.scores[0] > own.vote->winner.scores[0] + kClearLead * judges.front().spread;
}

/// The pose that the first stage accepts in another search, if any.
std::optional<Matrix3> probe(ImageView moving, ImageView fixed, Transform transform, bool mirrored,
                             const RegisterOptions& options, Workers& workers) {
  Search search(moving, fixed, {transform, std::nullopt}, mirrored, options, workers);
  search.run(Stages::first);
  const Verdict& verdict = search.verdict();
  return verdict.accepted && verdict.vote ? std::optional(search.restored(verdict.vote->matrix))
                                          : std::nullopt;
}

std::string turn_and_scale(const Matrix3& pose, const Point& at) {
  return text("a rotation of ", rounded(angle_at(pose, at) / kRadiansPerDegree, 10),
              " degrees and a scale of ", rounded(scale_at(pose, at), 1000));
}

}  // namespace

std::string reason_for_doubt(const Search& search) {
  const Verdict& verdict = search.verdict();
  if (verdict.ambiguous) {
    return "the match is ambiguous: several poses fit about equally well, as in a repeating or symmetric "
           "scene; "
           "give a prior that leaves only one of them";
  }
  const char* remedy =
      search.findings().space.prior
          ? "check the prior, and mask whatever only one image shows"
          : "mask whatever only one image shows, or give a prior, with which weaker evidence will do";
  if (verdict.confidence >= kNothingInCommon) {
    return text("the best match is too weak to trust (confidence ",
                std::floor(verdict.confidence * 100) / 100, "); ", remedy);
  }
  return text("the images seem to have nothing in common; if they do overlap, ", remedy);
}

std::string reason_beyond_search(const Search& search, ImageView moving, ImageView fixed,
                                 const RegisterOptions& options, Workers& workers) {
  const Point centre = Size{moving.width, moving.height}.centre();
  const Transform wider = std::max(options.transform, Transform::affine);
  if (options.prior || options.transform < Transform::similarity) {
    if (const auto pose =
            probe(moving, fixed, wider, has_mirrored_prior(options, moving), options, workers)) {
      if (!options.prior) {
        return text("no ", name_of(options.transform), " transform fits, but the images match with ",
                    turn_and_scale(*pose, centre), "; choose a wider transform, such as affine");
      }
      const Point guess = map_point(options.prior->matrix, centre);
      return text("the images match ", rounded((map_point(*pose, centre) - guess).norm()),
                  " px from the prior, with ", turn_and_scale(*pose * invert(options.prior->matrix), guess),
                  " relative to it; widen or drop the prior",
                  wider == options.transform ? "" : ", or the transform");
    }
  }
  if (!options.prior && !options.mirror &&
      mirror_fits_better(search, moving, fixed, wider, options, workers)) {
    return kMirrored;
  }
  return {};
}

std::string reason_for_better_mirror(const Search& search, ImageView moving, ImageView fixed,
                                     const RegisterOptions& options, Workers& workers) {
  const std::optional<Vote>& vote = search.verdict().vote;
  if (!vote || options.prior) return {};
  // A match that the first stage missed is weak enough to rest on a symmetry too faint to show.
  if (search.findings().proposals.size() == 1 && !search.looks_symmetric(vote->matrix)) return {};
  return mirror_fits_better(search, moving, fixed, options.transform, options, workers) ? kMirrored : "";
}

std::string reason_for_inaccuracy(const Refinement& refinement, Transform transform, double width) {
  if (refinement.evidence == Evidence::none || refinement.error <= kMostError * width) return {};
  if (refinement.misfit > refinement.error / 2) {
    return text("the ", name_of(transform), " transform misfits the scene by ",
                rounded(refinement.misfit, 10),
                " px; choose a wider transform, or mask all but one plane of the scene");
  }
  return text("the match is ambiguous: the scene fixes it only to within ", rounded(refinement.error),
              " px, as stripes or a single edge do; include detail that runs in another direction");
}

}  // namespace coalign
