#include "tasks/inputs/picture_input.h"

#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "tasks/pictures/exif.h"
#include "tasks/pictures/picture_file.h"

namespace plumb::tasks {
namespace {

constexpr int kPixelValues = 256;

constexpr const char* kChannelNames[] = {"", "grey", "grey and alpha", "RGB", "RGB and alpha"};

bool is_channel_count(std::int32_t dim) { return dim == 1 || dim == 3 || dim == 4; }

// One value for each channel.
Outcome<std::vector<float>> per_channel_values(const char* option, const std::vector<float>& values,
                                               float fallback, int channels) {
  if (values.size() <= 1) return std::vector(channels, values.empty() ? fallback : values[0]);
  if (std::ssize(values) == channels) return values;
  return refusal(option, " has ", values.size(), " values, but the input has ",
                 counted(channels, "channel"));
}

std::string describe_values(const std::vector<float>& values) {
  const bool alike = std::ranges::count(values, values[0]) == std::ssize(values);
  return alike ? concat(values[0]) : concat("[", join(values, ", "), "]");
}

}  // namespace

Outcome<PictureInput::Layout> PictureInput::layout_of(const Shape& shape) {
  const int rank = shape.rank();
  if (shape.elements() > 0 && (rank == 3 || rank == 4)) {
    const int batch = rank == 4 ? shape[0] : 1;
    const std::int32_t* dims = shape.end() - 3;
    if (is_channel_count(dims[2])) return Layout{batch, dims[0], dims[1], dims[2], false};
    if (is_channel_count(dims[0])) return Layout{batch, dims[1], dims[2], dims[0], true};
    if (rank == 3) return Layout{dims[0], dims[1], dims[2], 1, false};
  }
  if (rank == 2 && shape[0] > 1 && shape[1] > 1) return Layout{1, shape[0], shape[1], 1, false};
  return refusal("the model takes ", shape,
                 ", which is not a picture of 1, 3 or 4 channels; give it a .npy file");
}

Outcome<PictureInput> PictureInput::create(const TensorInfo& tensor,
                                           const Preprocessing& preprocessing) {
  PictureInput input;
  PLUMB_TRY_VALUE(layout, layout_of(tensor.shape));
  input.layout_ = layout;
  if (preprocessing.raw && !is_8bit(tensor.type)) {
    return refusal("--raw-pixels is for an 8-bit input, but the model takes ", tensor.type);
  }
  if (is_8bit(tensor.type) && !preprocessing.normalizes()) {
    input.tabulate_bytes(tensor.type == DType::int8 && !preprocessing.raw ? 128 : 0);
  } else {
    PLUMB_TRY(input.tabulate_reals(tensor, preprocessing));
  }
  if (!preprocessing.normalizes() && !preprocessing.raw) {
    input.common_steps_.front() +=
        concat(" (the default for ", tensor.type, "; see --mean and --std)");
  }
  if (layout.planar && layout.channels > 1) input.common_steps_.emplace_back("put channels first");
  if (layout.batch > 1) input.common_steps_.push_back(concat("repeated ", layout.batch, " times"));
  return input;
}

void PictureInput::tabulate_bytes(int offset) {
  runtime::Bytes table(kPixelValues);
  for (int pixel = 0; pixel < kPixelValues; ++pixel) {
    table[pixel] = static_cast<std::byte>(pixel - offset);
  }
  tables_.assign(layout_.channels, table);
  common_steps_ = {offset == 0 ? "stored the pixels' bytes as they are"
                               : concat("stored pixel - ", offset)};
}

Outcome<> PictureInput::tabulate_reals(const TensorInfo& tensor,
                                       const Preprocessing& preprocessing) {
  if (!takes_reals(tensor)) {
    return refusal("the model takes ", tensor.type,
                   " without a scale, so pixels cannot be normalized for it");
  }
  constexpr float kHalfRange = 127.5F;  // By default, pixels go from -1 to 1.
  const bool given = preprocessing.normalizes();
  PLUMB_TRY_VALUE(means, per_channel_values("--mean", preprocessing.mean, given ? 0 : kHalfRange,
                                            layout_.channels));
  PLUMB_TRY_VALUE(deviations, per_channel_values("--std", preprocessing.deviation,
                                                 given ? 1 : kHalfRange, layout_.channels));
  std::vector<float> ends;
  bool clamped = false;
  for (int channel = 0; channel < layout_.channels; ++channel) {
    std::vector<float> reals(kPixelValues);
    for (int pixel = 0; pixel < kPixelValues; ++pixel) {
      reals[pixel] = (static_cast<float>(pixel) - means[channel]) / deviations[channel];
    }
    clamped |= store_reals(reals, tensor, tables_.emplace_back());
    ends.insert(ends.end(), {reals.front(), reals.back()});
  }
  common_steps_ = {concat("normalized to (pixel - ", describe_values(means), ") / ",
                          describe_values(deviations), ", from ", std::ranges::min(ends), " to ",
                          std::ranges::max(ends))};
  if (!is_float(tensor.type)) common_steps_.push_back(describe_quantizing(tensor, clamped));
  return {};
}

runtime::Bytes PictureInput::look_up(const Picture& picture) const {
  const std::size_t size = tables_[0].size() / kPixelValues;
  const std::size_t channels = picture.channels;
  const std::size_t area = picture.pixels.size() / channels;
  const std::size_t image_bytes = picture.pixels.size() * size;
  runtime::Bytes bytes(image_bytes * layout_.batch);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (std::size_t i = 0; i < area; ++i) {
      const std::size_t from = i * channels + channel;
      const std::size_t to = layout_.planar ? channel * area + i : from;
      std::copy_n(&tables_[channel][picture.pixels[from] * size], size, &bytes[to * size]);
    }
  }
  for (std::size_t at = image_bytes; at < bytes.size(); at += image_bytes) {
    std::copy_n(bytes.data(), image_bytes, &bytes[at]);
  }
  return bytes;
}

Outcome<InputValue> PictureInput::convert(ConstBuffer file) const {
  PLUMB_TRY_VALUE(picture, decode_picture(file));
  std::vector<std::string> steps;
  if (const int orientation = exif_orientation(file); orientation != 1) {
    steps.push_back(concat("turned upright from Exif orientation ", orientation));
    picture = upright(std::move(picture), orientation);
  }
  if (picture.channels != layout_.channels) {
    steps.push_back(concat("converted from ", kChannelNames[picture.channels], " to ",
                           kChannelNames[layout_.channels]));
    picture = with_channels(std::move(picture), layout_.channels);
  }
  if (picture.width != layout_.width || picture.height != layout_.height) {
    steps.push_back(concat("resized from ", picture.width, "x", picture.height, " to ",
                           layout_.width, "x", layout_.height, " (whole picture, bilinear)"));
    picture = resized(picture, layout_.width, layout_.height);
  }
  steps.insert(steps.end(), common_steps_.begin(), common_steps_.end());
  return InputValue{look_up(picture), steps};
}

}  // namespace plumb::tasks
