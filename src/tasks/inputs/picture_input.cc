#include "tasks/inputs/picture_input.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "tasks/pictures/picture_file.h"

namespace plumb::tasks {
namespace {

constexpr const char* kChannelNames[] = {"", "grey", "grey and alpha", "RGB", "RGB and alpha"};

bool is_channel_count(std::int32_t dim) { return dim == 1 || dim == 3 || dim == 4; }

}  // namespace

Outcome<PictureLayout> picture_layout(const Shape& shape) {
  const int rank = shape.rank();
  if (shape.elements() > 0 && (rank == 3 || rank == 4)) {
    const int batch = rank == 4 ? shape[0] : 1;
    const std::int32_t* dims = shape.end() - 3;
    if (is_channel_count(dims[2])) return PictureLayout{batch, dims[0], dims[1], dims[2], false};
    if (is_channel_count(dims[0])) return PictureLayout{batch, dims[1], dims[2], dims[0], true};
    if (rank == 3) return PictureLayout{dims[0], dims[1], dims[2], 1, false};
  }
  if (rank == 2 && shape[0] > 1 && shape[1] > 1)
    return PictureLayout{1, shape[0], shape[1], 1, false};
  return refusal("the model takes ", shape,
                 ", which is not a picture of 1, 3 or 4 channels; give it a .npy file");
}

Outcome<PictureInput> PictureInput::create(const DescribedModel& model, std::size_t position,
                                           const Preprocessing& preprocessing) {
  PLUMB_TRY_VALUE(layout, picture_layout(model.inputs[position].shape));
  if (preprocessing.bgr && layout.channels == 1)
    return refusal("--bgr is for colour, but the input is grey");
  PLUMB_TRY_VALUE(values, choose_pixel_values(model, position, layout.channels, preprocessing));
  PictureInput input;
  input.layout_ = layout;
  input.bgr_ = preprocessing.bgr;
  input.tables_ = std::move(values.tables);
  input.common_steps_ = std::move(values.steps);
  if (input.bgr_) input.common_steps_.emplace_back("swapped red and blue");
  if (layout.planar && layout.channels > 1) input.common_steps_.emplace_back("put channels first");
  if (layout.batch > 1) input.common_steps_.push_back(concat("repeated ", layout.batch, " times"));
  return input;
}

runtime::Bytes PictureInput::look_up(const Picture& picture) const {
  const std::size_t size = tables_[0].size() / kPixelValues;
  const std::size_t channels = picture.channels;
  const std::size_t area = picture.pixels.size() / channels;
  const std::size_t image_bytes = picture.pixels.size() * size;
  runtime::Bytes bytes(image_bytes * layout_.batch);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const std::size_t place = bgr_ && channel < 3 ? 2 - channel : channel;
    for (std::size_t i = 0; i < area; ++i) {
      const std::size_t from = i * channels + channel;
      const std::size_t to = layout_.planar ? place * area + i : i * channels + place;
      std::copy_n(&tables_[channel][picture.pixels[from] * size], size, &bytes[to * size]);
    }
  }
  for (std::size_t at = image_bytes; at < bytes.size(); at += image_bytes) {
    std::copy_n(bytes.data(), image_bytes, &bytes[at]);
  }
  return bytes;
}

Outcome<InputValue> PictureInput::convert(ConstBuffer file) const {
  PLUMB_TRY_VALUE(decoded, decode_picture(file));
  const auto original =
      std::make_shared<const Picture>(upright(std::move(decoded.picture), decoded.orientation));
  const Picture* picture = original.get();
  Picture converted;
  std::vector<std::string> steps;
  if (decoded.orientation != 1) {
    steps.push_back(concat("turned upright from orientation ", decoded.orientation));
  }
  if (picture->channels != layout_.channels) {
    if (layout_.channels != 4 && is_drawn_in_alpha(*picture)) {
      return refusal(
          "the picture is one colour on a transparent background, and the model takes no "
          "alpha, so it would see a blank; save it on the background that the model expects");
    }
    steps.push_back(concat("converted from ", kChannelNames[picture->channels], " to ",
                           kChannelNames[layout_.channels]));
    converted = with_channels(*picture, layout_.channels);
    picture = &converted;
  }
  if (picture->width != layout_.width || picture->height != layout_.height) {
    steps.push_back(concat("resized from ", picture->width, "x", picture->height, " to ",
                           layout_.width, "x", layout_.height, " (whole picture, bilinear)"));
    converted = resized(*picture, layout_.width, layout_.height);
    picture = &converted;
  }
  steps.insert(steps.end(), common_steps_.begin(), common_steps_.end());
  return InputValue{look_up(*picture), steps, {.picture = original}};
}

}  // namespace plumb::tasks
