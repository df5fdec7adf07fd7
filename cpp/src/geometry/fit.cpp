#include "coalign/geometry/fit.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

#include "geometry/box.hpp"

namespace coalign {
namespace {

Point mean_of(const std::vector<Point>& points) {
  return std::accumulate(points.begin(), points.end(), Point(0, 0)) / static_cast<double>(points.size());
}

/// An affine (6) or projective (8) map between points about the origin.
Matrix3 fit_linear(const std::vector<Point>& from, const std::vector<Point>& to, int parameters) {
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(8, 8);
  Eigen::VectorXd right = Eigen::VectorXd::Zero(8);
  for (std::size_t i = 0; i < from.size(); ++i) {
    for (Eigen::Index axis = 0; axis < 2; ++axis) {
      Eigen::Matrix<double, 8, 1> row = Eigen::Matrix<double, 8, 1>::Zero();
      row.segment<3>(3 * axis) << from[i], 1;
      row.tail<2>() = -to[i][axis] * from[i];
      normal += row * row.transpose();
      right += row * to[i][axis];
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> solver(normal.topLeftCorner(parameters, parameters));
  if (solver.info() != Eigen::Success) return Matrix3::Constant(std::nan(""));
  Eigen::VectorXd h = Eigen::VectorXd::Zero(8);
  h.head(parameters) = solver.solve(right.head(parameters));
  return (Matrix3() << h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], 1).finished();
}

Matrix3 fit_centred(const std::vector<Point>& from, const std::vector<Point>& to, Transform transform) {
  if (transform == Transform::translation) return Matrix3::Identity();
  if (transform >= Transform::affine) return fit_linear(from, to, transform == Transform::affine ? 6 : 8);
  double along = 0;
  double across = 0;
  double spread = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    along += from[i].dot(to[i]);
    across += from[i].x() * to[i].y() - from[i].y() * to[i].x();
    spread += from[i].squaredNorm();
  }
  const double scale = transform == Transform::rigid ? 1 : std::hypot(along, across) / spread;
  return turn_by(std::atan2(across, along), scale);
}

}  // namespace

Matrix3 fit_transform(const std::vector<Point>& from, const std::vector<Point>& to, Transform transform) {
  const Point from_centre = mean_of(from);
  const Point to_centre = mean_of(to);
  std::vector<Point> a = from;
  std::vector<Point> b = to;
  for (Point& point : a) point -= from_centre;
  for (Point& point : b) point -= to_centre;
  return shift_by(to_centre) * fit_centred(a, b, transform) * shift_by(-from_centre);
}

Matrix3 nearest_in_family(const Matrix3& matrix, Size moving, Transform transform) {
  if (transform == Transform::projective) return matrix;
  std::vector<Point> from;
  std::vector<Point> to;
  for (const Point& corner : Box::of(moving).corners()) {
    from.emplace_back(moving.centre() + 0.6 * (corner - moving.centre()));  // Gauss's points, nearly.
    to.push_back(map_point(matrix, from.back()));
  }
  return fit_transform(from, to, transform);
}

double corner_distance(const Matrix3& a, const Matrix3& b, Size moving) {
  double total = 0;
  for (const Point& corner : Box::of(moving).corners())
    total += (map_point(a, corner) - map_point(b, corner)).norm();
  return total / 4;
}

}  // namespace coalign
