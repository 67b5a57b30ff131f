// Reads bytes as the metadata of models whose outputs have the usual shapes, and then reads
// arbitrary outputs as that metadata says.
#include <cmath>
#include <span>
#include <vector>

#include "fuzz/fuzzer.h"
#include "tasks/predictions/meanings.h"
#include "tasks/predictions/output_reading.h"

namespace plumb {
namespace {

TensorInfo float_tensor(const Shape& shape) {
  return {.shape = shape, .bytes = shape.elements() * sizeof(float)};
}

void check_reading(const tasks::OutputReading& reading, std::span<const runtime::Bytes> outputs) {
  if (reading.detector) {
    for (const tasks::Detection& object : reading.detector->detect(outputs).objects) {
      fuzz::require(object.score >= reading.detector->threshold(), "an object has a high score");
      fuzz::require(
          object.box.area() > 0 && object.box.within({0, 0, 1, 1}).area() == object.box.area(),
          "a box lies within the picture");
    }
  }
  if (!reading.segmenter) return;
  const auto mask = reading.segmenter->segment(outputs);
  if (!mask) return;
  double total = 0;
  for (const tasks::Segment& segment : mask->segments) total += segment.share;
  fuzz::require(std::abs(total - 1) < 1e-9, "the segments cover the picture");
}

void read_as(const std::vector<Shape>& shapes, formats::ModelMetadata metadata,
             std::span<const std::byte> bytes) {
  const std::vector inputs = {float_tensor({1, 4, 4, 3})};
  Graph graph;
  std::vector<TensorInfo> tensors;
  std::vector<runtime::Bytes> outputs;
  for (const Shape& shape : shapes) {
    graph.outputs.push_back(graph.add({.shape = shape}));
    runtime::Bytes& values = outputs.emplace_back(tensors.emplace_back(float_tensor(shape)).bytes);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = bytes.rbegin()[i % bytes.size()];
  }
  metadata.inputs.resize(inputs.size());
  metadata.outputs.resize(shapes.size());
  const tasks::DescribedModel model = {{{}, bytes}, graph, inputs, tensors, metadata};
  fuzz::require(tasks::output_meanings(model).size() == shapes.size(), "each output is described");
  if (const auto reading = tasks::choose_reading(model, {})) check_reading(*reading, outputs);
}

}  // namespace
}  // namespace plumb

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  const auto bytes = std::as_bytes(std::span(data, size));
  const auto metadata = formats::decode_metadata(bytes);
  if (!metadata) return 0;
  const std::vector<Shape> models[] = {{{1, 2, 4}, {1, 2}, {1, 2}, {1}},
                                       {{1, 2, 4}, {1, 2, 2}},
                                       {{1, 3, 2, 2}},
                                       {{1, 3, 2, 1}},
                                       {{1, 3, 2}},
                                       {{1, 0, 4}, {1, 0}, {}, {0}}};
  for (const std::vector<Shape>& shapes : models) read_as(shapes, *metadata, bytes);
  return 0;
}
