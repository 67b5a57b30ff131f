#include "compare.h"

#include <array>
#include <string>
#include <vector>

#include "described.h"
#include "tasks/comparison/model_comparison.h"

namespace plumb::python {
namespace {

nb::bytes path_to_bytes(const std::filesystem::path& path) {
  const std::string name = path.string();
  return nb::bytes(name.data(), name.size());
}

// By the names of the fields of a plumb.Comparison.
nb::dict describe_report(const std::array<tasks::Version, 2>& versions,
                         const tasks::ComparisonReport& report) {
  nb::list costs;
  for (std::size_t side = 0; side < versions.size(); ++side) {
    costs.append(nb::make_tuple(versions[side].file_bytes,
                                versions[side].compiled->program.arena_bytes,
                                report.profiles[side].median));
  }
  nb::list disagreements;
  for (const auto& file : report.disagreements) disagreements.append(path_to_bytes(file.first));
  nb::list outputs;
  for (const tasks::Noise& noise : report.outputs) outputs.append(noise.snr());
  nb::list layers;
  for (const tasks::LayerLoss& loss : report.layers.losses) {
    layers.append(nb::make_tuple(loss.op_index, loss.op, to_text(loss.tensor_name), loss.own.snr(),
                                 loss.accumulated.snr()));
  }
  nb::dict fields;
  fields["files"] = report.files;
  fields["agreement"] = report.agreement ? nb::cast(report.agreement->share()) : nb::none();
  fields["unit"] = report.agreement ? nb::cast(report.agreement->unit) : nb::none();
  fields["disagreements"] = disagreements;
  fields["costs"] = costs;
  fields["outputs_snr_db"] = to_tuple(outputs);
  fields["layers"] = layers;
  fields["layers_of"] = report.layers.coarse;
  fields["notes"] = to_texts(report.notes);
  return fields;
}

nb::dict compare_models(const Described& a, const Described& b, const nb::bytes& folder,
                        nb::handle settings, double seconds) {
  const std::array versions = {a.as_version("the first model"), b.as_version("the second model")};
  const std::string path = path_from(folder);
  const tasks::Preprocessing preprocessing = preprocessing_from(settings);
  const tasks::ReadingOptions reading = reading_from(settings);
  std::vector<std::string> problems;
  const auto report = value_or_raise(without_gil([&]() -> Outcome<tasks::ComparisonReport> {
    PLUMB_TRY_VALUE(comparison,
                    tasks::ModelComparison::create(versions, path, preprocessing, reading));
    for (std::size_t i = 0; i < comparison.inputs().files.size(); ++i) {
      PLUMB_TRY(platform::check_interrupt());
      if (const auto added = comparison.add(i); !added)
        problems.emplace_back(added.error().message());
    }
    Outcome<tasks::ComparisonReport> finished = comparison.finish(seconds);
    if (finished || problems.empty()) return finished;
    return refusal(finished.error().message(), ": ", problems[0]);
  }));
  nb::dict fields = describe_report(versions, report);
  fields["problems"] = to_texts(problems);
  return fields;
}

}  // namespace

void bind_compare(nb::module_& module) { module.def("compare", compare_models); }

}  // namespace plumb::python
