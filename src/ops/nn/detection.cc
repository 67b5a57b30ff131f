// TFLite_Detection_PostProcess.

#include <algorithm>

#include "kernels/reference/detection.h"
#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

Result<DetectionInput> detection_input(const Tensor& tensor, const char* role, int rank) {
  PLUMB_TRY(check_rank(tensor, role, rank));
  const std::int32_t row_values = tensor.shape[rank - 1];
  if (tensor.type == DType::float32) return DetectionInput{{}, 0, row_values};
  if (tensor.type != DType::uint8) {
    return unsupported("its ", role, " must be float32 or uint8, not ", tensor.type);
  }
  PLUMB_TRY_VALUE(affine, affine_of(tensor, role));
  return DetectionInput{affine, 1, row_values};
}

Status check_detection_options(const DetectionOptions& options) {
  if (options.max_detections < 0 || options.max_classes_per_detection < 1 ||
      options.num_classes < 1 || (options.use_regular_nms && options.detections_per_class < 1)) {
    return invalid("one of its counts of classes or detections is too small");
  }
  if (!(options.nms_iou_threshold > 0 && options.nms_iou_threshold <= 1)) {
    return invalid("its nms_iou_threshold must be above 0 and at most 1");
  }
  for (const float scale : {options.y_scale, options.x_scale, options.h_scale, options.w_scale}) {
    if (scale == 0) return invalid("one of its four scales is 0");
  }
  return {};
}

Result<DetectionParams> detection_params(const NodeView& view) {
  const auto& options = view.options<DetectionOptions>();
  PLUMB_TRY(check_detection_options(options));
  PLUMB_TRY_VALUE(encodings, detection_input(view.input(0), "box encodings", 3));
  PLUMB_TRY_VALUE(scores, detection_input(view.input(1), "class scores", 3));
  PLUMB_TRY_VALUE(anchors, detection_input(view.input(2), "anchors", 2));
  const Shape& boxes = view.input(0).shape;
  const std::int32_t background = scores.row_values - options.num_classes;
  if (encodings.row_values < 4 || view.input(2).shape != Shape{boxes[1], 4} ||
      view.input(1).shape != Shape{boxes[0], boxes[1], scores.row_values} || background < 0 ||
      background > 1) {
    return invalid("boxes ", boxes, ", scores ", view.input(1).shape, " and anchors ",
                   view.input(2).shape, " do not fit each other and ", options.num_classes,
                   " classes");
  }
  return DetectionParams{encodings,
                         scores,
                         anchors,
                         boxes[1],
                         options.num_classes,
                         options.max_detections,
                         options.max_classes_per_detection,
                         options.use_regular_nms ? options.detections_per_class : 0,
                         options.nms_score_threshold,
                         options.nms_iou_threshold,
                         {options.y_scale, options.x_scale, options.h_scale, options.w_scale}};
}

Status infer_detection(Inference& inference) {
  PLUMB_TRY_VALUE(p, detection_params(inference));
  if (reference::detection_scratch_bytes(p) > kMaxBytes) {
    return unsupported("it needs more than ", kMaxBytes, " bytes of scratch");
  }
  const std::int64_t images = inference.input().shape[0];
  const std::int64_t slots = std::int64_t{p.max_detections} * p.slots_per_detection;
  const std::vector<std::int64_t> dims[] = {
      {images, slots, 4}, {images, slots}, {images, slots}, {images}};
  for (std::size_t k = 0; k < std::size(dims); ++k) {
    // TFLite makes them float32 whatever the file says, and old converters say uint8.
    inference.set_output_type(DType::float32, k);
    PLUMB_TRY(set_checked_shape(inference, dims[k], k));
  }
  return {};
}

Status lower_detection(Lowering& lowering) {
  PLUMB_TRY_VALUE(p, detection_params(lowering));
  const Node& node = lowering.node();
  Task& task = lowering.emit(table::detect, p, node.inputs, node.outputs);
  task.domain = {.images = lowering.input().shape[0]};
  return {};
}

}  // namespace

std::span<const OpDefinition> detection_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::detection_post_process,
       .arity = {3, 3, 4},
       .options = DetectionOptions(),
       .traits = {.ranks_floats = true, .meaning = Meaning::detections},
       .portability = {.origin = Origin::tflite_custom},
       .compute = {infer_detection, lower_detection}},
  };
  return kOps;
}

}  // namespace plumb::ops
