#include "coalign/gibbs/appearance.hpp"

#include "bindings.hpp"

namespace coalign::bindings {
namespace {

AppearanceModel learn(const std::vector<Pixels>& examples, const Pixels& mask, std::string_view energy) {
  std::vector<ImageView> views(examples.size());
  std::transform(examples.begin(), examples.end(), views.begin(), view_of);
  const ImageView mask_view = view_of(mask);
  const py::gil_scoped_release released;
  return AppearanceModel::learn(views, mask_view, energy_named(energy));
}

/// Calls a method on an image, with the GIL released.
template <class Method, class... Rest>
auto on_image(const AppearanceModel& model, Method method, const Pixels& image, const Rest&... rest) {
  const ImageView view = view_of(image);
  const py::gil_scoped_release released;
  return (model.*method)(view, rest...);
}

/// A row of dx, dy and energy for each family.
Eigen::MatrixX3d rows_of(const std::vector<gibbs::Family>& families) {
  Eigen::MatrixX3d rows(families.size(), 3);
  Eigen::Index row = 0;
  for (const gibbs::Family& family : families) rows.row(row++) << family.dx, family.dy, family.energy();
  return rows;
}

}  // namespace

void bind_appearance(py::module_ m) {
  using Model = AppearanceModel;
  m.attr("DEFAULT_ENERGY") = name_of(kDefaultEnergy);
  py::class_<Location>(m, "Location")
      .def_readonly("matrix", &Location::matrix)
      .def_readonly("ok", &Location::ok)
      .def_readonly("confidence", &Location::confidence)
      .def_readonly("reason", &Location::reason)
      .def_readonly("identical", &Location::identical)
      .def_readonly("covariance", &Location::covariance)
      .def_readonly("error", &Location::error)
      .def_readonly("misfit", &Location::misfit)
      .def_readonly("evidence", &Location::evidence);
  py::class_<Model>(m, "Model")
      .def(py::init(&learn))
      .def("locate",
           [](const Model& self, const Pixels& image, int threads) {
             return on_image(self, &Model::locate, image, interruptible(threads));
           })
      .def("energies",
           [](const Model& self, const Pixels& image, const std::vector<Matrix3>& matrices) {
             return on_image(self, &Model::energies, image, matrices);
           })
      .def("search_path",
           [](const Model& self, const Pixels& image) {
             return on_image(self, &Model::search_path, image, interruptible(0));
           })
      .def("translation_map",
           [](const Model& self, const Pixels& image, int step) {
             const TranslationMap map =
                 on_image(self, &Model::translation_map, image, step, interruptible(0));
             return py::make_tuple(array_of(map.energies), map.step);
           })
      .def("families", [](const Model& self) { return rows_of(self.families()); })
      .def("neighbours", [](const Model& self) { return rows_of(self.neighbours()); })
      .def("pixel_energies", [](const Model& self) { return array_of(self.pixel_energies()); });
}

}  // namespace coalign::bindings
