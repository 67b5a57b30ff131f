#include "tasks/inputs/input_file.h"

#include <utility>

#include "tasks/inputs/array_input.h"
#include "tasks/inputs/picture_input.h"
#include "tasks/inputs/sound_input.h"
#include "tasks/pictures/picture_file.h"
#include "text/strings.h"

namespace plumb::tasks {

Outcome<InputValue> decode_input(const SharedBytes& file, const DescribedModel& model,
                                 std::size_t position, const TensorInfo& tensor,
                                 const Preprocessing& preprocessing) {
  if (is_npy(file.bytes)) {
    PLUMB_TRY_VALUE(array, decode_npy(file.bytes));
    return array_input(std::move(array), tensor);
  }
  const bool picture = is_picture(file.bytes);
  if (picture || is_sound(file.bytes)) {
    if (tensor.shape != model.inputs[position].shape) {
      return refusal("--steps needs a .npy array of shape ", tensor.shape, ", not a ",
                     picture ? "picture" : "recording");
    }
    if (picture) {
      PLUMB_TRY_VALUE(converter, PictureInput::create(model, position, preprocessing));
      return converter.convert(file.bytes);
    }
    PLUMB_TRY_VALUE(converter, SoundInput::create(model, preprocessing));
    return converter.convert(file);
  }
  if (file.bytes.empty()) return refusal("it is empty");
  if (as_text(file.bytes).starts_with("PK")) {
    return refusal("it is a zip archive, such as .npz; save the array alone with numpy.save");
  }
  return refusal("it is neither a .npy file nor a ", kPictureFormats, " picture, nor a ",
                 kSoundFormats, " recording");
}

}  // namespace plumb::tasks
