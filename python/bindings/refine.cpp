#include "coalign/refine/refine.hpp"

#include "bindings.hpp"
#include "coalign/members/local_shifts.hpp"

namespace coalign::bindings {
namespace {

using Points = Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor>;

py::array_t<double> covariances_at(const Matrix3& matrix, std::string_view transform,
                                   const Covariance& covariance, const Points& points) {
  const Transform family = transform_named(transform);
  py::array_t<double> result(std::vector<py::ssize_t>{points.rows(), 2, 2});
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    Eigen::Map<Eigen::Matrix2d>(result.mutable_data(i)) =
        covariance_at(matrix, family, covariance, points.row(i).transpose());
  }
  return result;
}

/// A row of centre and shift for each block.
Eigen::MatrixX4d shift_rows(const Pixels& moving, const Pixels& fixed, const Matrix3& matrix, double across) {
  const ImageView moving_view = view_of(moving);
  const ImageView fixed_view = view_of(fixed);
  const py::gil_scoped_release released;
  Workers workers(interruptible(1));
  const std::vector<LocalShift> shifts = local_shifts(moving_view, fixed_view, matrix, across, workers);
  Eigen::MatrixX4d rows(shifts.size(), 4);
  Eigen::Index row = 0;
  for (const auto& [centre, shift] : shifts) rows.row(row++) << centre.transpose(), shift.transpose();
  return rows;
}

}  // namespace

void bind_refine(py::module_ m) {
  py::class_<Refinement>(m, "Refinement")
      .def_readonly("matrix", &Refinement::matrix)
      .def_readonly("covariance", &Refinement::covariance)
      .def_readonly("misfit", &Refinement::misfit)
      .def_readonly("error", &Refinement::error)
      .def_property_readonly("evidence", [](const Refinement& self) { return name_of(self.evidence); });
  m.def(
      "refine",
      [](const Pixels& moving, const Pixels& fixed, const Matrix3& start, std::string_view transform,
         int threads) {
        const ImageView moving_view = view_of(moving);
        const ImageView fixed_view = view_of(fixed);
        const py::gil_scoped_release released;
        Workers workers(interruptible(threads));
        return refine(moving_view, fixed_view, start, transform_named(transform), workers);
      },
      py::arg("moving"), py::arg("fixed"), py::arg("start"), py::arg("transform"), py::arg("threads") = 0);
  m.def("local_shifts", &shift_rows);
  m.def("parameter_names",
        [](std::string_view transform) { return parameter_names(transform_named(transform)); });
  m.def("covariance_at", &covariances_at, py::arg("matrix"), py::arg("transform"), py::arg("covariance"),
        py::arg("points"));
}

}  // namespace coalign::bindings
