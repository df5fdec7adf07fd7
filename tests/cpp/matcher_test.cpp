#include "coalign/members/matcher.hpp"

#include <stdexcept>

#include "check.hpp"
#include "coalign/geometry/fit.hpp"
#include "members/sweep.hpp"
#include "scenes.hpp"

using namespace coalign;

namespace {

const Image kScene = scenes::texture(240, 220, 1);

std::vector<Hypothesis> proposed(const Image& moving, const Image& fixed, std::string_view proposer,
                                 const SearchSpace& space = {}, int threads = 1) {
  Workers workers({threads, {}});
  return Matcher(moving, fixed, space, workers).propose(proposer);
}

void check_found(const std::vector<Hypothesis>& hypotheses, const Matrix3& truth, Size moving,
                 double within = 1) {
  CHECK(!hypotheses.empty());
  CHECK_NEAR(corner_distance(hypotheses.front().matrix, truth, moving), 0, within);
  CHECK(hypotheses.front().scores.size() == judge_names().size());
  CHECK(hypotheses.front().scores.front() > 8);
}

}  // namespace

TEST(any_turn_is_found_whichever_image_is_larger) {
  const Size size{150, 130};
  for (const double degrees : {0, 77, 161, -102}) {
    const Matrix3 truth = scenes::placing(size, degrees, 1 + degrees / 600, Point(125, 104));
    const Image view = scenes::folded_view(kScene, truth, size);
    check_found(proposed(view, kScene, "orientation"), truth, size);
    check_found(proposed(kScene, view, "orientation"), invert(truth), size_of(kScene), 2);
  }
}

TEST(each_proposer_finds_a_pose_in_its_own_range) {
  const Image large = scenes::texture(400, 380, 2);
  for (const std::string& proposer : dense_proposers()) {
    const bool small = proposer == "orientation-far" || proposer == "orientation-wide";
    const int side = proposer == "orientation-far" ? 60 : 130;
    const Image& scene = small ? large : kScene;
    Matrix3 truth = scenes::placing({side, side}, 200, 1.1, Point(130, 115));
    if (proposer == "orientation-stretched") truth *= Eigen::Vector3d(1.12, 0.88, 1).asDiagonal();
    check_found(proposed(warp(scene, invert(truth), {side, side}), scene, proposer), truth, {side, side});
  }
}

TEST(a_third_of_an_overlap_is_enough) {
  const Image wide = scenes::texture(400, 200, 3);
  const Image left(wide.view().crop(0, 0, 200, 200));
  const Image right(wide.view().crop(130, 0, 200, 200));
  for (const Transform transform : {Transform::translation, Transform::similarity}) {
    check_found(proposed(right, left, "orientation-wide", {transform, {}}), shift_by(Point(130, 0)),
                {200, 200});
  }
}

TEST(unrelated_images_have_little_evidence) {
  for (const Hypothesis& hypothesis : proposed(scenes::texture(200, 200, 9), kScene, "orientation")) {
    CHECK(hypothesis.scores.front() < 6.5);
  }
}

TEST(stripes_have_no_margin_however_well_they_fit) {
  Image a = scenes::noise(200, 200, 5);
  Image b = scenes::noise(200, 200, 6);
  for (int i = 0; i < 200 * 200; ++i) {
    const auto stripe = static_cast<float>(3 * std::sin(0.45 * (i % 200)));
    a.data()[i] += stripe;
    b.data()[i] += stripe;
  }
  CHECK(judge_names().at(2) == "margin");
  CHECK(proposed(a, b, "orientation").at(0).scores.at(2) < 0.5);
  CHECK(proposed(kScene, kScene, "orientation").at(0).scores.at(2) > 3);
}

TEST(a_prior_lends_its_stretch) {
  const Size size{110, 200};
  Matrix3 truth = scenes::placing(size, 30, 1, Point(120, 110));
  truth *= shift_by(size.centre()) * Eigen::Vector3d(1.4, 0.7, 1).asDiagonal() * shift_by(-size.centre());
  const Prior prior{shift_by(Point(9, -6)) * truth, 15, 5, 1.05};
  const Image view = scenes::folded_view(kScene, truth, size);
  check_found(proposed(view, kScene, "orientation", {Transform::affine, prior}), truth, size);
}

TEST(nothing_outside_the_prior_is_proposed) {
  const Size size{150, 150};
  const Matrix3 truth = scenes::placing(size, 10, 1, Point(120, 110));
  const Prior prior{shift_by(Point(14, 0)) * truth, 6, 5, 1.05};
  const Image view = scenes::folded_view(kScene, truth, size);
  for (const Hypothesis& hypothesis : proposed(view, kScene, "orientation", {Transform::affine, prior})) {
    CHECK((map_point(hypothesis.matrix, size.centre()) - Point(134, 110)).norm() < 8);
  }
}

TEST(assess_polishes_a_rough_pose_and_drops_nonsense) {
  const Size size{150, 150};
  const Matrix3 truth = scenes::placing(size, -50, 1.1, Point(120, 110));
  const Image view = scenes::folded_view(kScene, truth, size);
  Workers workers({1, {}});
  const Matrix3 mirrored = truth * Eigen::Vector3d(-1, 1, 1).asDiagonal();
  const std::vector<Hypothesis> hypotheses =
      Matcher(view, kScene, {}, workers)
          .assess({Matrix3::Zero(), mirrored, scenes::placing(size, -48, 1.13, Point(123, 108)), truth});
  CHECK(hypotheses.size() == 1);
  check_found(hypotheses, truth, size);
}

TEST(an_overwhelming_peak_drops_those_of_chance_but_not_a_rival) {
  const Image tile = scenes::texture(160, 160, 4);
  Image scene = scenes::texture(520, 200, 5);
  for (const int left : {10, 330}) {
    for (int y = 0; y < 160; ++y) std::copy_n(tile.row(y), 160, scene.row(y + 20) + left);
  }
  Workers workers({1, {}});
  const Sweep how{{Cue::orientation, 6, 3}, 32, 64, 1.11, 0};
  const std::vector<Peak> peaks = sweep(Subject(tile), Subject(scene), how, {{1}, 0, 0}, workers);
  CHECK(peaks.size() == 2);
  for (const Peak& peak : peaks) CHECK_NEAR(std::abs(peak.matrix(0, 2) - 170), 160, 5);
}

TEST(threads_do_not_change_the_answer) {
  const Image view =
      scenes::folded_view(kScene, scenes::placing({150, 150}, 5, 1, Point(120, 110)), {150, 150});
  const Hypothesis alone = proposed(view, kScene, "orientation").at(0);
  const Hypothesis shared = proposed(view, kScene, "orientation", {}, 5).at(0);
  CHECK(alone.matrix == shared.matrix && alone.scores == shared.scores);
}
