#include "predictor.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "described.h"
#include "platform/files.h"
#include "tasks/inputs/input_file.h"
#include "tasks/predictions/predictor.h"

namespace plumb::python {
namespace {

// It borrows from a Described, which Python keeps alive for it. Python also makes calls take turns.
class BoundPredictor {
 public:
  BoundPredictor(const Described& model, nb::handle settings)
      : version_(model.as_version("")),
        preprocessing_(preprocessing_from(settings)),
        predictor_(value_or_raise(tasks::Predictor::create(version_.described, version_.compiled,
                                                           reading_from(settings)))) {}

  // `content` is that of a file, for the model's sole input.
  tasks::Prediction predict(const nb::bytes& content) {
    const SharedBytes file = {{}, {static_cast<const std::byte*>(content.data()), content.size()}};
    return value_or_raise(without_gil([&]() -> Outcome<tasks::Prediction> {
      const tasks::DescribedModel& model = version_.described;
      PLUMB_TRY_VALUE(input, tasks::decode_input(file, model, 0, model.inputs[0], preprocessing_));
      return predictor_.predict({&input.bytes, 1}, input.original);
    }));
  }

 private:
  tasks::Version version_;
  tasks::Preprocessing preprocessing_;
  tasks::Predictor predictor_;
};

// None, or a list of what `describe` makes of each item.
template <class Items, class Describe>
nb::object describe_each(const std::optional<Items>& items, const Describe& describe) {
  if (!items) return nb::none();
  nb::list described;
  for (const auto& item : *items) described.append(describe(item));
  return described;
}

nb::object label_or_none(const std::string& label) {
  return label.empty() ? nb::none() : nb::object(to_text(label));
}

nb::list describe_classes(std::span<const tasks::ScoredClass> top) {
  nb::list described;
  for (const auto& [index, label, score] : top) {
    described.append(nb::make_tuple(label_or_none(label), index, score));
  }
  return described;
}

nb::object array_of(DType type, const Shape& shape, std::span<const std::byte> bytes) {
  nb::object array = ArrayMaker(type, shape).make();
  std::ranges::copy(bytes, ArrayView("the result", array).bytes().data());
  return array;
}

nb::list prediction_outputs(const tasks::Prediction& prediction) {
  nb::list arrays;
  for (std::size_t k = 0; k < prediction.outputs.size(); ++k) {
    const TensorInfo& tensor = prediction.tensors[k];
    arrays.append(array_of(tensor.type, tensor.shape, prediction.outputs[k]));
  }
  return arrays;
}

nb::object prediction_detections(const tasks::Prediction& prediction) {
  return describe_each(prediction.detections, [](const tasks::Detection& object) {
    const auto& [left, top, right, bottom] = object.box;
    return nb::make_tuple(label_or_none(object.label), object.index, object.score,
                          nb::make_tuple(left, top, right, bottom));
  });
}

nb::object prediction_mask(const tasks::Prediction& prediction) {
  if (!prediction.mask) return nb::none();
  const tasks::Mask& mask = *prediction.mask;
  nb::list segments;
  for (const auto& [index, label, share] : mask.segments) {
    segments.append(nb::make_tuple(label_or_none(label), index, share));
  }
  return nb::make_tuple(
      array_of(DType::int32, {mask.height, mask.width}, std::as_bytes(std::span(mask.classes))),
      segments);
}

nb::object prediction_windows(const tasks::Prediction& prediction) {
  return describe_each(prediction.windows, [](const tasks::HeardWindow& window) {
    return nb::make_tuple(window.start_seconds, window.end_seconds, describe_classes(window.top));
  });
}

void draw_prediction(const tasks::Prediction& prediction, const nb::bytes& path) {
  const std::string name = path_from(path);
  value_or_raise(without_gil([&]() -> Outcome<> {
    PLUMB_TRY_VALUE(png, tasks::draw_as_png(prediction));
    return platform::write_file(name, png);
  }));
}

}  // namespace

void bind_predictor(nb::module_& module) {
  using Self = const tasks::Prediction&;
  nb::class_<tasks::Prediction>(module, "Prediction")
      .def("outputs", prediction_outputs)
      .def("top", [](Self self) { return describe_each(self.top, describe_classes); })
      .def("detections", prediction_detections)
      .def("mask", prediction_mask)
      .def("windows", prediction_windows)
      .def("notes", [](Self self) { return to_texts(self.notes); })
      .def("draw", draw_prediction);
  nb::class_<BoundPredictor>(module, "Predictor")
      .def(nb::init<const Described&, nb::handle>(), nb::keep_alive<1, 2>())
      .def("predict", &BoundPredictor::predict);
}

}  // namespace plumb::python
